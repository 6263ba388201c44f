package errata

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestErrata(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "errata")
}
