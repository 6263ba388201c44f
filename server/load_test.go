package server

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	loadClients   = 64
	spansPerBatch = 20
	// warmUpRounds stores enough spans to fill SQLite's page cache, which grows until then.
	warmUpRounds = 120
	// allowedGrowthMB is how much more memory may be in use at the end than after the warm-up.
	allowedGrowthMB = 16
)

// BenchmarkLoad has 64 clients mix MCP, REST and span intake on loopback, for as long as -benchtime says. An operation
// is one round by each client. It fails on any error, on a lost span, and on memory that grows.
func BenchmarkLoad(b *testing.B) {
	s, err := New(Config{DataDir: b.TempDir(), Tools: []string{"lookup_", "studio_"}, Log: slog.Default()})
	if err != nil {
		b.Fatal(err)
	}
	defer s.Close()
	listener, err := s.Listen("127.0.0.1:0")
	if err != nil {
		b.Fatal(err)
	}
	go func() { _ = s.Serve(b.Context(), listener) }() // the clients report a failure
	l := &load{
		url:    "http://" + listener.Addr().String(),
		client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: loadClients}, Timeout: 30 * time.Second},
	}
	defer l.client.CloseIdleConnections()

	for range warmUpRounds {
		l.run(b)
	}
	warmHeap, warmResident := memoryMB()
	warmRequests, warmTraces := l.requests.Load(), l.traces.Load()
	for b.Loop() {
		l.run(b)
	}
	heap, resident := memoryMB()

	b.ReportMetric(float64(l.requests.Load()-warmRequests)/b.Elapsed().Seconds(), "requests/s")
	b.ReportMetric(float64(l.traces.Load()-warmTraces)*spansPerBatch/b.Elapsed().Seconds(), "spans/s")
	b.ReportMetric(resident, "resident-MB")
	b.ReportMetric(heap-warmHeap, "heap-growth-MB")
	b.ReportMetric(resident-warmResident, "resident-growth-MB")
	if max(heap-warmHeap, resident-warmResident) > allowedGrowthMB {
		b.Errorf("memory grew: heap from %.0f to %.0f MB, resident from %.0f to %.0f MB", warmHeap, heap, warmResident, resident)
	}
	if stored, sent := l.storedSpans(b), l.traces.Load()*spansPerBatch; stored != sent {
		b.Errorf("%d spans were acknowledged, and %d are stored", sent, stored)
	}
}

type load struct {
	url              string
	client           *http.Client
	requests, traces atomic.Int64
}

func (l *load) run(b *testing.B) {
	clients, ctx := errgroup.WithContext(b.Context())
	for client := range loadClients {
		clients.Go(func() error { return l.round(ctx, client) })
	}
	if err := clients.Wait(); err != nil {
		b.Fatal(err)
	}
}

type exchange struct{ path, body, want string }

// round sends a trace and reads it back on both surfaces, among lookups. Clients start at different steps, so that
// every kind of request is under way at once.
func (l *load) round(ctx context.Context, client int) error {
	traceID := fmt.Sprintf("%032x", l.traces.Add(1))
	whole := fmt.Sprintf(`"observation_count":%d`, spansPerBatch)
	getTrace := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"studio_get_trace","arguments":{"trace_id":"` + traceID + `"}}}`
	others := []exchange{
		{"/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"lookup_spell","arguments":{"name":"Fireball"}}}`, `"name":"Fireball"`},
		{"/api/v1/creatures?name=dragon", "", "Dragon"},
		{"/api/v1/traces?limit=5", "", `"traces":[`},
	}
	steps := slices.Insert(others, client%(len(others)+1),
		exchange{"/v1/traces", spanBatch(traceID), ""},
		exchange{"/mcp", getTrace, whole},
		exchange{"/api/v1/traces/" + traceID, "", whole},
	)
	for _, step := range steps {
		if _, err := l.send(ctx, step); err != nil {
			return err
		}
	}
	return nil
}

func (l *load) send(ctx context.Context, e exchange) ([]byte, error) {
	method := http.MethodGet
	if e.body != "" {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, l.url+e.path, strings.NewReader(e.body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := l.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	l.requests.Add(1)
	body, err := io.ReadAll(response.Body)
	if err == nil && (response.StatusCode != http.StatusOK || !strings.Contains(string(body), e.want)) {
		err = fmt.Errorf("%s %s: want 200 with %s, got %d: %.300s", method, e.path, e.want, response.StatusCode, body)
	}
	return body, err
}

// storedSpans counts model calls, since every span sent is one.
func (l *load) storedSpans(b *testing.B) int64 {
	var usage struct {
		Total struct {
			Calls int64 `json:"call_count"`
		}
	}
	body, err := l.send(b.Context(), exchange{path: "/api/v1/usage"})
	if err == nil {
		err = json.Unmarshal(body, &usage)
	}
	if err != nil {
		b.Fatal(err)
	}
	return usage.Total.Calls
}

func spanBatch(traceID string) string {
	spans := make([]string, spansPerBatch)
	now := time.Now().UnixNano()
	for i := range spans {
		parent := ""
		if i > 0 {
			parent = traceID[18:] + "00"
		}
		spans[i] = fmt.Sprintf(`{"traceId":%q,"spanId":"%s%02x","parentSpanId":%q,"name":"chat",`+
			`"startTimeUnixNano":"%d","endTimeUnixNano":"%d","attributes":[`+
			`{"key":"gen_ai.operation.name","value":{"stringValue":"chat"}},`+
			`{"key":"gen_ai.request.model","value":{"stringValue":"small"}},`+
			`{"key":"gen_ai.usage.input_tokens","value":{"intValue":"100"}}]}`,
			traceID, traceID[18:], i, parent, now, now+int64(time.Second))
	}
	return `{"resourceSpans":[{"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"load"}}]},` +
		`"scopeSpans":[{"spans":[` + strings.Join(spans, ",") + `]}]}]}`
}

// memoryMB gives the live heap and, on Linux, the resident memory that is not a mapped file. SQLite allocates outside
// the heap.
func memoryMB() (heap, resident float64) {
	debug.FreeOSMemory()
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	var size, residentPages, filePages int
	if statm, err := os.ReadFile("/proc/self/statm"); err == nil {
		_, _ = fmt.Sscan(string(statm), &size, &residentPages, &filePages)
	}
	return float64(live[0].Value.Uint64()) / 1e6, float64((residentPages-filePages)*os.Getpagesize()) / 1e6
}
