package route_test

import (
	"bytes"
	"context"
	"log/slog"
	"maps"
	"net/http"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lorekeeper/lorekeeper/server/route"
)

var _ = Describe("publishing by prefix", func() {
	DescribeTable("lists exactly the tools that match",
		func(prefixes []string, names ...string) {
			Expect(slices.Sorted(maps.Keys(publish(prefixes...).tools()))).To(Equal(names))
		},
		Entry("without REST-only operations", []string{"admin_"}, "admin_stock"),
		Entry("of two toolsets", []string{"kiosk_", "admin_"}, "admin_stock", "kiosk_ask", "kiosk_stock"),
		Entry("of part of one, once each", []string{"shop_f", "shop_find"}, "shop_fail", "shop_find"),
	)

	It("refuses a hidden tool in the very words used for an unknown one", func() {
		kiosk := publish("kiosk_")
		unknown := kiosk.ask("tools/call", `{"name":"no_such_tool","arguments":{"limit":"x"}}`)
		Expect(unknown).To(ContainSubstring(`"code":-32602`))
		Expect(kiosk.ask("tools/call", `{"name":"admin_stock","arguments":{"limit":"x"}}`)).To(
			Equal(bytes.ReplaceAll(unknown, []byte("no_such_tool"), []byte("admin_stock"))))
	})

	It("has no route, description or resource for what is hidden", func() {
		kiosk := publish("kiosk_")
		Expect(kiosk.send("GET /admin/stock", "")).To(HaveHTTPStatus(http.StatusNotFound))
		Expect(kiosk.send("POST /upload", "1")).To(HaveHTTPStatus(http.StatusNotFound))
		document := decode[struct{ Paths map[string]any }](kiosk.send("GET /openapi.json", "").Body.Bytes())
		Expect(slices.Sorted(maps.Keys(document.Paths))).To(Equal([]string{"/kiosk/ask", "/kiosk/stock"}))
		Expect(kiosk.ask("resources/read", `{"uri":"shop://terms"}`)).To(ContainSubstring(`"error"`))
	})

	It("lets an operation call a hidden one", func() {
		Expect(publish("kiosk_").call("kiosk_stock", "{}").text()).To(Equal(`{"limit":7}`))
	})

	It("gives such a caller the route's refusal, with its status", func(ctx context.Context) {
		registry, err := route.NewRegistry(slog.New(slog.DiscardHandler), samples()...)
		Expect(err).NotTo(HaveOccurred())
		_, err = route.Call[measure](ctx, registry, "shop_fail", failure{How: "missing"})
		Expect(err).To(Equal(&route.Error{Status: http.StatusNotFound, Message: "no such item"}))
	})

	DescribeTable("lists the real prefixes when one matches nothing",
		func(prefixes ...string) {
			_, err := tryPublish(samples(), prefixes...)
			Expect(err).To(MatchError(HaveSuffix("the prefixes are shop_, admin_, kiosk_")))
		},
		Entry("a misspelt one", "shop_", "shpo_"), Entry("an empty one", ""), Entry("none"),
	)
})

var _ = DescribeTable("a mistake in a toolset stops the start",
	func(register func(*route.Registry), cause string) {
		_, err := tryPublish(append(samples(), route.Toolset{Prefix: "x_", Register: register}), "x_")
		Expect(err).To(MatchError(ContainSubstring(cause)))
	},
	Entry("a foreign name", adding[paging](operation("y_a", "GET", "/a")), "must start with x_"),
	Entry("no description", adding[paging](route.Operation{Name: "x_a"}), "it needs a title, a description"),
	Entry("a name used twice", adding[paging](operation("x_a", "GET", "/a"), operation("x_a", "GET", "/b")), "is taken"),
	Entry("a path argument that the input lacks", adding[paging](operation("x_a", "GET", "/{id}")), "required member id"),
	Entry("an object in a query", adding[order](operation("x_a", "GET", "/a")), "address does not fit in a URL"),
	Entry("a recursive input", adding[shelf](operation("x_a", "POST", "/a")), "does not contain itself"),
	Entry("a proxy to nothing", proxying("command", "shop_nothing"), "no such tool"),
	Entry("a proxy to a REST-only operation", proxying("command", "admin_drop"), "no such tool"),
	Entry("a read-only proxy to a write", proxying("command", "shop_order"), "does more than the proxy admits"),
	Entry("a selector that a target takes too", proxying("limit", "admin_stock"), "limit would have two meanings"),
)

func adding[T any](operations ...route.Operation) func(*route.Registry) {
	return func(r *route.Registry) {
		for _, op := range operations {
			route.Add(r, op, echo[T])
		}
	}
}

func proxying(selector, target string) func(*route.Registry) {
	return func(r *route.Registry) {
		r.AddProxy(route.Proxy{
			Operation: operation("x_a", "GET", "/a"), Selector: selector, Targets: []route.Target{{Value: "a", Operation: target}},
		})
	}
}
