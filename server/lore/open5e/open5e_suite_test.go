package open5e

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestOpen5e(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "open5e")
}
