package route_test

import (
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("an answer", func() {
	const internal = "internal error: the server's log has the cause"
	var shop published
	BeforeEach(func() { shop = publish("shop_", "admin_") })

	It("never has null for an empty list or map", func() {
		const leaf = `{"label":null,"counts":{},"next":null,"children":[]}`
		Expect(shop.call("shop_shelves", "{}").text()).To(Equal(`{"label":null,"counts":{},"next":null,"children":[` + leaf + `]}`))
	})

	DescribeTable("to a failure tells both surfaces the same, and only the log of internals",
		func(how string, status int, message, logged string) {
			response, result := shop.send("GET /failure?how="+how, ""), shop.call("shop_fail", `{"how":"`+how+`"}`)
			Expect(response).To(HaveHTTPStatus(status))
			Expect(detailOf(response)).To(Equal(message))
			Expect(result.IsError).To(BeTrue())
			Expect(result.text()).To(Equal(message))
			Expect(string(shop.log.Contents())).To(MatchRegexp(logged))
		},
		Entry(nil, "missing", 404, "no such item", "^$"),
		Entry(nil, "conflict", 409, "sold already", "^$"),
		Entry(nil, "slow", 504, "the call took too long: ask for less", "^$"),
		Entry(nil, "error", 500, internal, "shop_fail.*fire in the back room"),
		Entry(nil, "panic", 500, internal, "panic: fire in the back room.*samples_test.go"),
		Entry(nil, "nan", 500, internal, "NaN"),
	)

	It("has no body with status 204", func() {
		Expect(shop.send("DELETE /admin/items/a", "")).To(And(HaveHTTPStatus(http.StatusNoContent), HaveHTTPBody(BeEmpty())))
	})

	It("from a raw route is bound by its own limit, and hides a panic", func() {
		Expect(shop.send("POST /upload", "1234")).To(HaveHTTPStatus(http.StatusOK))
		Expect(shop.send("POST /upload", "12345")).To(HaveHTTPStatus(http.StatusRequestEntityTooLarge))
		Expect(detailOf(shop.send("POST /upload", ""))).To(Equal(internal))
	})

	It("from a resource is its text, or hides why not", func() {
		Expect(shop.ask("resources/read", `{"uri":"shop://terms"}`)).To(ContainSubstring(`"text":"No refunds."`))
		Expect(shop.ask("resources/read", `{"uri":"shop://broken"}`)).To(And(ContainSubstring(internal), Not(ContainSubstring("fire"))))
	})
})
