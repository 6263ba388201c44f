package compendium_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestCompendium(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "compendium")
}
