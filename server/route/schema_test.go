package route_test

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/getkin/kin-openapi/openapi3"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

func validate(schema, value []byte) error {
	GinkgoHelper()
	parse := func(data []byte) any {
		tree, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
		Expect(err).NotTo(HaveOccurred())
		return tree
	}
	compiler := jsonschema.NewCompiler()
	Expect(compiler.AddResource("urn:schema", parse(schema))).To(Succeed())
	return compiler.MustCompile("urn:schema").Validate(parse(value))
}

var _ = Describe("a tool's definition", func() {
	var shop published
	BeforeEach(func() { shop = publish("shop_") })

	It("has the members of the path and the body at the top, inlined", func() {
		Expect(shop.tools()["shop_order"].InputSchema).To(MatchJSON(`{
			"type": "object", "additionalProperties": false, "required": ["id", "address"],
			"properties": {
				"id": {"type": "string", "minLength": 1},
				"quantity": {"type": "integer", "default": 1},
				"address": {"type": "object", "additionalProperties": false, "required": ["town"],
					"properties": {"town": {"type": "string", "maxLength": 8}}}}}`))
	})

	It("has properties even when it takes none", func() {
		Expect(shop.tools()["shop_shelves"].InputSchema).To(MatchJSON(`{"type":"object","properties":{},"additionalProperties":false}`))
	})

	It("offers null for no argument, and lists the values of an Enum", func() {
		Expect(shop.tools()["shop_find"].InputSchema).To(And(
			Not(ContainSubstring("null")), ContainSubstring(`"items":{"enum":["red","Navy Blue"],"type":"string"}`)))
	})

	It("allows null only where it can be sent, and never in a list of types", func() {
		members := func(tool string) map[string]json.RawMessage {
			return decode[struct{ Properties map[string]json.RawMessage }](shop.tools()[tool].OutputSchema).Properties
		}
		Expect(members("shop_shelves")["label"]).To(MatchJSON(`{"anyOf":[{"type":"string"},{"type":"null"}]}`))
		Expect(members("shop_find")["on_sale"]).To(MatchJSON(`{"type":"boolean"}`))
	})

	It("describes a recursive output exactly", func() {
		schema := shop.tools()["shop_shelves"].OutputSchema
		Expect(validate(schema, shop.call("shop_shelves", "{}").StructuredContent)).To(Succeed())
		nested := func(children string) []byte {
			return []byte(`{"label":"a","counts":{},"next":null,"children":[{"limit":1,"label":null,"counts":{},"next":null,"children":` + children + `}]}`)
		}
		Expect(validate(schema, nested("[]"))).To(Succeed())
		Expect(validate(schema, nested("null"))).NotTo(Succeed())
	})

	DescribeTable("says truthfully what a call does",
		func(name string, readOnly, destructive, idempotent, openWorld bool) {
			tool := shop.tools()[name]
			Expect(tool).To(And(HaveField("Title", "Title of "+name), HaveField("Description", "About "+name)))
			Expect(decode[map[string]any](tool.Annotations)).To(Equal(map[string]any{
				"title": tool.Title, "readOnlyHint": readOnly, "destructiveHint": destructive,
				"idempotentHint": idempotent, "openWorldHint": openWorld,
			}))
		},
		Entry(nil, "shop_find", true, false, true, false),
		Entry(nil, "shop_order", false, false, false, true),
		Entry(nil, "shop_cancel", false, true, true, false),
	)
})

var _ = Describe("the OpenAPI document", func() {
	It("is valid, and says where each argument goes", func() {
		response := publish("shop_", "admin_", "kiosk_").send("GET /openapi.json", "")
		document, err := openapi3.NewLoader().LoadFromData(response.Body.Bytes())
		Expect(err).NotTo(HaveOccurred())
		Expect(document.Validate(context.Background())).To(Succeed())

		Expect(document.Paths.Value("/items").Get.Parameters.GetByInAndName("query", "tags").Explode).To(HaveValue(BeTrue()))
		place := document.Paths.Value("/items/{id}/orders").Post
		Expect(place.OperationID).To(Equal("shop_order"))
		Expect(place.Parameters.GetByInAndName("path", "id").Required).To(BeTrue())
		Expect(place.RequestBody.Value.GetMediaType("application/json").Schema.Value.Properties).To(
			And(HaveLen(2), HaveKey("quantity"), HaveKey("address")))
		Expect(place.Responses.Status(201).Value.Content).To(HaveKey("application/json"))
		Expect(document.Paths.Value("/upload").Post.RequestBody.Value.Content).To(HaveKey("application/octet-stream"))
	})
})
