package route_test

import (
	"errors"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/lorekeeper/lorekeeper/server/route"
)

var _ = Describe("a lazy dependency", func() {
	var (
		opens   int
		failure error
		lazy    *route.Lazy[*gbytes.Buffer]
	)
	BeforeEach(func() {
		opens, failure = 0, nil
		lazy = route.NewLazy(func() (*gbytes.Buffer, error) {
			opens++
			return gbytes.NewBuffer(), failure
		})
	})

	It("is opened once, and closed", func() {
		value, err := lazy.Get()
		Expect(err).NotTo(HaveOccurred())
		Expect(lazy.Get()).To(BeIdenticalTo(value))
		Expect(lazy.Close()).To(Succeed())
		Expect(value.Closed()).To(BeTrue())
	})

	It("is tried again after a failure", func() {
		failure = errors.New("locked")
		Expect(lazy.Get()).Error().To(MatchError("locked"))
		failure = nil
		Expect(lazy.Get()).NotTo(BeNil())
	})

	It("is not opened by closing, nor after it", func() {
		Expect(lazy.Close()).To(Succeed())
		Expect(lazy.Get()).Error().To(MatchError("the server is shutting down"))
		Expect(opens).To(BeZero())
	})
})
