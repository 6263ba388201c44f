package audit_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lorekeeper/lorekeeper/audit"
	"github.com/lorekeeper/lorekeeper/audit/contract"
)

func many(count int, item func(i int) string) []string {
	items := make([]string, count)
	for i := range items {
		items[i] = item(i)
	}
	return items
}

func rows(count int) []string {
	return many(count, func(i int) string {
		return fmt.Sprintf(`{"id":%d,"name":"item %[1]d","note":"a plain row of text about it","tags":["a","b"]}`, i)
	})
}

func list(items []string) string { return `{"rows":[` + strings.Join(items, ",") + `]}` }

func catalog(count int) []string {
	return many(count, func(i int) string {
		return reader(fmt.Sprint("get_thing_", i), fmt.Sprintf(`"status":{"enum":["up","down"],"description":"State of thing %d."},`+
			`"limit":{"type":"integer","minimum":1,"default":20},"tags":{"type":"array","items":{"type":"string"}}`, i))
	})
}

func fixedAPI(b *testing.B, paths, answer string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/openapi.json" {
			_, _ = io.WriteString(w, `{"openapi":"3.1.0","paths":{`+paths+`}}`)
		} else {
			_, _ = io.WriteString(w, answer)
		}
	}))
	b.Cleanup(server.Close)
	return server.URL
}

func written(b *testing.B, yaml string) *contract.Contract {
	file := filepath.Join(b.TempDir(), "contract.yaml")
	if err := os.WriteFile(file, []byte("version: 1\n"+yaml), 0o600); err != nil {
		b.Fatal(err)
	}
	loaded, err := contract.Load(file)
	if err != nil {
		b.Fatal(err)
	}
	return loaded
}

// BenchmarkRun audits a scripted server in the same process, each workload at a usual size and at ten times that.
func BenchmarkRun(b *testing.B) {
	cases := func(b *testing.B, n int) *contract.Contract {
		return written(b, "tools:\n  get_thing:\n    cases:\n"+strings.Join(many(n, func(i int) string { return fmt.Sprintf("      - args: {n: %d}\n", i) }), ""))
	}
	page := list(rows(20))
	workloads := []struct {
		name    string
		size    int
		options func(b *testing.B, n int) audit.Options
	}{
		{"definitions", 500, func(_ *testing.B, n int) audit.Options { return listing(catalog(n)...) }},
		{"explored-tools", 500, func(_ *testing.B, n int) audit.Options { return (&script{tools: catalog(n)}).options() }},
		{"cases", 2000, func(b *testing.B, n int) audit.Options {
			return audit.Options{Serve: answering(body(page)).serve, Contract: cases(b, n)}
		}},
		{"cases-over-http", 2000, func(b *testing.B, n int) audit.Options {
			server := httptest.NewServer(answering(body(page)).handler(checkingOrigin))
			b.Cleanup(server.Close)
			return audit.Options{URL: server.URL, Contract: cases(b, n)}
		}},
		{"parity-cases", 2000, func(b *testing.B, n int) audit.Options {
			return audit.Options{Serve: answering(body(page)).serve, Contract: cases(b, n), REST: fixedAPI(b, thingPath(""), page)}
		}},
		{"result-MB", 2, func(_ *testing.B, n int) audit.Options { return answering(body(list(rows(n * 5500)))).options() }},
		{"unordered-rows", 10_000, func(b *testing.B, n int) audit.Options {
			reversed := rows(n)
			slices.Reverse(reversed)
			options := answering(`{"content":[],"structuredContent":` + list(rows(n)) + `}`).options()
			options.REST, options.Contract = fixedAPI(b, thingPath(""), list(reversed)), written(b, "tools: {get_thing: {unordered: [$.rows]}}")
			return options
		}},
		{"operations", 100, func(b *testing.B, n int) audit.Options {
			result := body(page)
			options := (&script{tools: catalog(n), call: func(string, args) string { return result }}).options()
			options.REST = fixedAPI(b, strings.Join(many(n, func(i int) string {
				return fmt.Sprintf(`"/things%d":{"get":{"operationId":"getThing%[1]d","parameters":[{"name":"status","in":"query"},{"name":"limit","in":"query"},{"name":"tags","in":"query"}]}}`, i)
			}), ","), page)
			return options
		}},
	}
	for _, workload := range workloads {
		for _, size := range []int{workload.size, 10 * workload.size} {
			b.Run(fmt.Sprint(workload.name, "=", size), func(b *testing.B) {
				options := workload.options(b, size)
				for b.Loop() {
					r, err := audit.Run(context.Background(), options)
					if err != nil || !r.Passed {
						b.Fatal(err, r.Problems, ids(r))
					}
					b.ReportMetric(float64(r.Summary.Calls), "calls")
				}
			})
		}
	}
}
