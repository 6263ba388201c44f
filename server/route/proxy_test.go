package route_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("a proxy whose targets are hidden", func() {
	var kiosk published
	BeforeEach(func() { kiosk = publish("kiosk_") })

	It("has an enum and its targets' typed arguments", func() {
		Expect(kiosk.tools()["kiosk_ask"].InputSchema).To(MatchJSON(`{
			"type": "object", "additionalProperties": false, "required": ["command"],
			"properties": {
				"command": {"type": "string", "enum": ["stock", "item"],
					"description": "stock: Title of admin_stock. item: Title of shop_get."},
				"id": {"type": "string", "minLength": 1, "description": "Only with command item."},
				"limit": {"type": "integer", "minimum": 0, "maximum": 100, "description": "Most rows. Only with command stock."}}}`))
	})

	DescribeTable("answers as its target does",
		func(arguments, query, target, targetArguments string) {
			want := publish("shop_", "admin_").call(target, targetArguments)
			Expect(want.IsError).To(BeFalse())
			Expect(kiosk.call("kiosk_ask", arguments)).To(Equal(want))
			Expect(kiosk.send("GET /kiosk/ask?"+query, "")).To(HaveHTTPBody(want.text()))
		},
		Entry("with its default", `{"command":"stock"}`, "command=stock", "admin_stock", `{}`),
		Entry("with an argument", `{"command":"STOCK","limit":3}`, "command=STOCK&limit=3", "admin_stock", `{"limit":3}`),
		Entry("with a path argument", `{"command":"item","id":"a/b"}`, "command=item&id=a/b", "shop_get", `{"id":"a/b"}`),
	)

	DescribeTable("refuses",
		func(arguments, cause string) {
			result := kiosk.call("kiosk_ask", arguments)
			Expect(result.IsError).To(BeTrue())
			Expect(result.text()).To(Equal(cause))
		},
		Entry("no command", `{}`, "command is required: one of stock, item"),
		Entry("an operation's name", `{"command":"admin_stock"}`, `command: "admin_stock" is not one of: stock, item`),
		Entry("another command's argument", `{"command":"item","id":"a","limit":3}`, `unknown argument "limit": the known ones are id`),
		Entry("what the target refuses", `{"command":"stock","limit":101}`, "limit: expected number <= 100"),
	)
})
