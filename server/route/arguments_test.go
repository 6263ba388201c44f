package route_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"pgregory.net/rapid"
)

var _ = Describe("arguments", func() {
	var shop published
	BeforeEach(func() { shop = publish("shop_") })

	DescribeTable("reach the handler alike from a tool and from a query",
		func(arguments, query, want string) {
			result := shop.call("shop_find", arguments)
			Expect(string(result.StructuredContent)).To(Equal(want))
			Expect(result.text()).To(Equal(want))
			Expect(shop.send("GET /items?"+query, "")).To(HaveHTTPBody(want))
		},
		Entry("a default", `{}`, "", `{"limit":20}`),
		Entry("no arguments at all", `null`, "", `{"limit":20}`),
		Entry("zero in place of a default", `{"limit":0}`, "limit=0", `{}`),
		Entry("false, zero and empty, which are not absent", `{"name":"","on_sale":false,"serial":0}`,
			"name=&on_sale=false&serial=0", `{"limit":20,"name":"","on_sale":false,"serial":0}`),
		Entry("text that looks like a number", `{"name":"007"}`, "name=007", `{"limit":20,"name":"007"}`),
		Entry("an enum in another case", `{"size":"LARGE","colours":["navy blue"]}`, "size=LARGE&colours=navy+blue",
			`{"limit":20,"size":"large","colours":["Navy Blue"]}`),
		Entry("a list whose items hold commas", `{"tags":["a,b",""]}`, "tags=a,b&tags=", `{"limit":20,"tags":["a,b",""]}`),
		Entry("an empty list", `{"tags":[]}`, "", `{"limit":20}`),
		Entry("an integer past 2^53", `{"serial":9007199254740993}`, "serial=9007199254740993",
			`{"limit":20,"serial":9007199254740993}`),
		Entry("integers written as decimals", `{"limit":1e2,"serial":9007199254740993.0}`,
			"limit=1e2&serial=9007199254740993.0", `{"limit":100,"serial":9007199254740993}`),
		Entry("a fraction as a number", `{"share":0.25}`, "share=0.25", `{"limit":20,"share":0.25}`),
		Entry("a fraction as text", `{"share":"1/4"}`, "share=1/4", `{"limit":20,"share":0.25}`),
		Entry("a whole fraction as text", `{"share":"17"}`, "share=17", `{"limit":20,"share":17}`),
		Entry("a time", `{"since":"2026-01-02T03:04:05+01:00"}`, "since=2026-01-02T03:04:05%2B01:00",
			`{"limit":20,"since":"2026-01-02T03:04:05+01:00"}`),
	)

	DescribeTable("are refused alike, with the cause",
		func(arguments, query, cause string) {
			result, response := shop.call("shop_find", arguments), shop.send("GET /items?"+query, "")
			Expect(result.IsError).To(BeTrue())
			Expect(result.StructuredContent).To(BeEmpty())
			Expect(result.text()).To(ContainSubstring(cause))
			Expect(response).To(HaveHTTPStatus(http.StatusUnprocessableEntity))
			Expect(detailOf(response)).To(Equal(result.text()))
		},
		Entry(nil, `{"repository":"x"}`, "repository=x", `unknown argument "repository": the known ones are colours, limit,`),
		Entry(nil, `{"Limit":1}`, "Limit=1", `unknown argument "Limit"`),
		Entry(nil, `{"size":"huge"}`, "size=huge", `size: "huge" is not one of: small, large`),
		Entry(nil, `{"colours":["red","pink"]}`, "colours=red&colours=pink", `colours[1]: "pink" is not one of: red, Navy Blue`),
		Entry(nil, `{"limit":101}`, "limit=101", "limit: expected number <= 100"),
		Entry(nil, `{"limit":1.5}`, "limit=1.5", "limit: expected integer, got 1.5"),
		Entry(nil, `{"limit":1e-999999999}`, "limit=1e-999999999", "limit: expected integer"),
		Entry(nil, `{"serial":9223372036854775808}`, "serial=9223372036854775808", "serial: the number is out of range"),
		Entry(nil, `{"shelf":4294967296}`, "shelf=4294967296", "shelf: the value is out of range"),
		Entry(nil, `{"weight":"NaN"}`, "weight=NaN", "weight: expected number, got string"),
		Entry(nil, `{"on_sale":1}`, "on_sale=1", "on_sale: expected boolean, got number"),
		Entry(nil, `{"share":"1/0"}`, "share=1/0", `share: expected string to be a number or a fraction such as "1/4"`),
		Entry(nil, `{"share":-1}`, "share=-1", "share: expected number >= 0"),
		Entry(nil, `{"share":true}`, "share=true", "share: expected number or string, got boolean"),
		Entry(nil, `{"since":"yesterday"}`, "since=yesterday", "since: expected string to be RFC 3339 date-time"),
	)

	DescribeTable("of a tool keep the types that a URL would lose",
		func(arguments, cause string) {
			result := shop.call("shop_find", arguments)
			Expect(result.IsError).To(BeTrue())
			Expect(result.text()).To(Equal(cause))
		},
		Entry(nil, `{"limit":"3"}`, "limit: expected integer, got string"),
		Entry(nil, `{"name":3}`, "name: expected string, got number"),
		Entry(nil, `{"on_sale":"true"}`, "on_sale: expected boolean, got string"),
		Entry(nil, `{"tags":"a"}`, "tags: expected array, got string"),
		Entry(nil, `{"name":["a"]}`, "name: expected string, got array"),
		Entry(nil, `{"name":null}`, "name: expected string, got null"),
		Entry(nil, `[1]`, "the arguments must be one JSON object"),
	)

	DescribeTable("in a path stay in their segment",
		func(id string) {
			want := `{"id":` + strconv.Quote(id) + `}`
			Expect(shop.call("shop_get", want).text()).To(Equal(want))
			Expect(shop.send("GET /items/"+url.PathEscape(id), "")).To(HaveHTTPBody(want))
		},
		Entry(nil, "../shelves"), Entry(nil, "a/orders"), Entry(nil, "a?b#c"), Entry(nil, "%2e%2e"), Entry(nil, "{id}"),
	)

	DescribeTable("that no path can carry are refused",
		func(id, segment string) {
			Expect(shop.call("shop_get", `{"id":"`+id+`"}`).IsError).To(BeTrue())
			Expect(shop.send("GET /items/"+segment, "").Code).To(BeNumerically(">=", 400))
		},
		Entry(nil, "", ""), Entry(nil, ".", "%2e"), Entry(nil, "..", "%2e%2e"), Entry(nil, "/", "%2f"),
	)

	It("are the members of the body and the path of a POST", func() {
		const want = `{"id":"a","quantity":9007199254740993,"address":{"town":"Bree"}}`
		response := shop.send("POST /items/a/orders", `{"quantity":9007199254740993,"address":{"town":"Bree"}}`)
		Expect(response).To(And(HaveHTTPStatus(http.StatusCreated), HaveHTTPBody(want)))
		Expect(shop.call("shop_order", want).text()).To(Equal(want))
	})

	It("are the members of the body of a DELETE", func() {
		Expect(shop.send("DELETE /orders", `{"id":"a"}`)).To(HaveHTTPBody(`{"id":"a"}`))
		Expect(shop.call("shop_cancel", `{"id":"a"}`).text()).To(Equal(`{"id":"a"}`))
	})

	DescribeTable("in a bad request get a status and a cause",
		func(line, body string, status int, cause string) {
			response := shop.send(line, body)
			Expect(response).To(HaveHTTPStatus(status))
			Expect(detailOf(response)).To(ContainSubstring(cause))
		},
		Entry("twice", "GET /items?limit=1&limit=2", "", 422, "limit is given more than once"),
		Entry("badly escaped", "GET /items?name=%zz", "", 400, "malformed"),
		Entry("in the path and the query", "GET /items/a?id=b", "", 422, "id belongs in the path only"),
		Entry("in the query of a DELETE", "DELETE /orders?id=a", "", 422, "in a JSON body"),
		Entry("missing", "DELETE /orders", "", 422, "id is required"),
		Entry("followed by more", "DELETE /orders", `{"id":"a"} {}`, 422, "one JSON object"),
		Entry("unknown, at depth", "POST /items/a/orders", `{"address":{"Town":"x"}}`, 422, `unknown argument "address.Town"`),
		Entry("too long, at depth", "POST /items/a/orders", `{"address":{"town":"Michel Delving"}}`, 422, "address.town: expected length"),
		Entry("too large", "DELETE /orders", strings.Repeat(" ", 1<<20+1), 413, "larger than 1048576 bytes"),
		Entry("nested too deep", "DELETE /orders", strings.Repeat(`{"id":`, 20_000), 422, "one JSON object"),
	)

	It("come through a tool unchanged, whatever they hold", func() {
		rapid.Check(GinkgoT(), func(t *rapid.T) {
			sent := itemQuery{
				paging: paging{Limit: rapid.IntRange(1, 100).Draw(t, "limit")},
				Name:   rapid.Ptr(rapid.String(), true).Draw(t, "name"),
				Tags:   rapid.SliceOfN(rapid.String(), 1, 4).Draw(t, "tags"),
				OnSale: rapid.Ptr(rapid.Bool(), true).Draw(t, "on_sale"),
				Serial: rapid.Ptr(rapid.Int64(), true).Draw(t, "serial"),
				Weight: rapid.Ptr(rapid.Float64(), true).Draw(t, "weight"),
			}
			arguments, err := json.Marshal(sent)
			Expect(err).NotTo(HaveOccurred())
			Expect(decode[itemQuery](shop.call("shop_find", string(arguments)).StructuredContent)).To(Equal(sent))
		})
	})
})

// No query and no body may make a route fail for a reason of its own.
func FuzzRequest(f *testing.F) {
	RegisterTestingT(f)
	shop := publish("shop_")
	f.Add("limit=1e2&share=1/4&tags=a&since=2026-01-02T03:04:05Z", `{"quantity":1.0,"address":{"town":"Bree"}}`)
	f.Fuzz(func(t *testing.T, query, body string) {
		get := &http.Request{Method: http.MethodGet, URL: &url.URL{Path: "/items", RawQuery: query}}
		found := httptest.NewRecorder()
		shop.rest.ServeHTTP(found, get)
		if ordered := shop.send("POST /items/a/orders", body); found.Code >= 500 || ordered.Code >= 500 {
			t.Fatalf("%s", shop.log.Contents())
		}
	})
}
