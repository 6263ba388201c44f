package studio_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lorekeeper/lorekeeper/server/studio"
)

// hinted is the query of the call that a hint names, without the argument that goes in the path.
func hinted(meta studio.Meta, tool, inPath string) string {
	GinkgoHelper()
	_, call, found := strings.Cut(meta.Hint, "call "+tool+" with ")
	Expect(found).To(BeTrue(), meta.Hint)
	var arguments map[string]any
	Expect(json.NewDecoder(strings.NewReader(call)).Decode(&arguments)).To(Succeed())
	query := url.Values{}
	for name, value := range arguments {
		query.Set(name, fmt.Sprint(value))
	}
	query.Del(inPath)
	return query.Encode()
}

var _ = Describe("an answer too large for a model", func() {
	const mostTokens = 12_500
	var a api
	BeforeEach(func() { a = newAPI() })

	It("is a tree in pages that its hints lead through", func() {
		var spans []span
		for id := range uint64(1000) {
			spans = append(spans, span{trace: 1, id: id + 1, parent: id / 2, name: "step"})
		}
		a.send(spans...)
		seen := map[string]int{}
		for query := "limit=1000"; ; {
			path := "traces/" + traceID(1) + "/tree?" + query
			page := get[studio.TraceTree](a, path)
			Expect(page.Meta.TokensEstimated).To(And(BeNumerically("<", mostTokens), BeNumerically("~", a.get(path).Body.Len()/4, 2)))
			for _, node := range page.Nodes {
				seen[node.ObservationID]++
			}
			if !page.Meta.Truncated {
				break
			}
			query = hinted(page.Meta, "studio_get_trace_tree", "trace_id")
		}
		Expect(seen).To(And(HaveLen(1000), HaveEach(1)))
	})

	It("is a payload in slices that join up", func() {
		whole := strings.Repeat("🐉 é\x00\"", 12_000)
		a.send(span{trace: 1, id: 1, attributes: attributes{"output.value": whole}})
		Expect(get[studio.ObservationDetail](a, "observations/"+spanID(1))).To(And(HaveField("OutputChars", 60_000), HaveField("Meta.Truncated", true)))
		var joined strings.Builder
		for query := "part=output&limit=40000"; ; {
			slice := get[studio.Payload](a, "observations/"+spanID(1)+"/payload?"+query)
			Expect(slice.Meta.TokensEstimated).To(BeNumerically("<", mostTokens))
			joined.WriteString(slice.Text)
			if !slice.Meta.Truncated {
				break
			}
			query = hinted(slice.Meta, "studio_get_observation_payload", "observation_id")
		}
		Expect(joined.String()).To(Equal(whole))
	})

	It("is an observation whose rest is in its payloads", func() {
		many, events := attributes{}, map[string]attributes{}
		for i := range 1000 {
			many[fmt.Sprint("key", i)], events[fmt.Sprint("event", i)] = strings.Repeat("long ", 200), attributes{"n": i}
		}
		name := strings.Repeat("name ", 1000)
		a.send(span{trace: 1, id: 1, name: name, attributes: many, events: events})
		meta := get[studio.ObservationDetail](a, "observations/"+spanID(1)).Meta
		Expect(meta).To(And(HaveField("Truncated", true), HaveField("TokensEstimated", BeNumerically("<", mostTokens))))
		Expect(get[studio.Payload](a, "observations/"+spanID(1)+"/payload?part=attributes").TotalChars).To(BeNumerically(">", 1000*1000+len(name)))
	})
})
