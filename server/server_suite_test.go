package server

import (
	"context"
	"log/slog"
	"net/http"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lorekeeper/lorekeeper/server/route"
)

func TestServer(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(20 * time.Second) // for a loaded machine
	RunSpecs(t, "Server")
}

type number struct {
	N int64 `json:"n,omitempty"`
}

// testServer has two tools: test_echo, and test_wait, which answers once it is released.
type testServer struct {
	*Server
	waiting   chan struct{}
	release   chan struct{}
	cancelled chan struct{}
}

func newTestServer(config Config) *testServer {
	GinkgoHelper()
	s := &testServer{waiting: make(chan struct{}, 1), release: make(chan struct{}), cancelled: make(chan struct{})}
	get := func(name string) route.Operation {
		return route.Operation{Name: "test_" + name, Title: name, Description: name, Method: http.MethodGet, Path: "/" + name}
	}
	toolset := route.Toolset{Prefix: "test_", Register: func(r *route.Registry) {
		route.Add(r, get("echo"), func(_ context.Context, n number) (number, error) { return n, nil })
		route.Add(r, get("wait"), func(ctx context.Context, n number) (number, error) {
			s.waiting <- struct{}{}
			select {
			case <-s.release:
				return n, nil
			case <-ctx.Done():
				close(s.cancelled)
				return n, ctx.Err()
			}
		})
	}}
	config.Tools, config.Log = []string{"test_"}, slog.New(slog.NewTextHandler(GinkgoWriter, nil))
	var err error
	s.Server, err = assemble(config, []route.Toolset{toolset})
	Expect(err).NotTo(HaveOccurred())
	return s
}

// inBackground runs a serve function until stop is called or the spec ends.
func inBackground(serve func(context.Context) error) (result <-chan error, stop func()) {
	ctx, stop := context.WithCancel(context.Background())
	DeferCleanup(stop)
	done := make(chan error, 1)
	go func() { done <- serve(ctx) }()
	return done, stop
}

func everyRevision() []TableEntry {
	var entries []TableEntry
	for _, revision := range mcp.ValidProtocolVersions {
		entries = append(entries, Entry(revision, revision))
	}
	return entries
}

func expectConversation(ctx context.Context, c *client.Client, revision string) {
	GinkgoHelper()
	Expect(c.Start(ctx)).To(Succeed())
	DeferCleanup(c.Close)
	hello := mcp.InitializeParams{ProtocolVersion: revision, ClientInfo: mcp.Implementation{Name: "spec", Version: "1"}}
	Expect(c.Initialize(ctx, mcp.InitializeRequest{Params: hello})).To(
		And(HaveField("ProtocolVersion", revision), HaveField("ServerInfo.Name", "lorekeeper")))
	Expect(c.ListTools(ctx, mcp.ListToolsRequest{})).To(
		HaveField("Tools", HaveExactElements(HaveField("Name", "test_echo"), HaveField("Name", "test_wait"))))
	call := mcp.CallToolParams{Name: "test_echo", Arguments: number{1<<53 + 1}}
	Expect(c.CallTool(ctx, mcp.CallToolRequest{Params: call})).To(
		HaveField("RawStructuredContent", BeEquivalentTo(`{"n":9007199254740993}`)))
}

const (
	callWait   = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"test_wait","arguments":{"n":1}}}`
	cancelWait = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`
	ping       = `{"jsonrpc":"2.0","id":"ping","method":"ping"}`
	pong       = `{"jsonrpc":"2.0","id":"ping","result":{}}`
)
