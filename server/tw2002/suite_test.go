package tw2002_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestTW2002(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "TW2002")
}
