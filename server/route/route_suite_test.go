package route_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	mcpserver "github.com/mark3labs/mcp-go/server"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/lorekeeper/lorekeeper/server/route"
)

func TestRoute(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Route")
}

// published is both faces of a surface.
type published struct {
	rest http.Handler
	mcp  *mcpserver.MCPServer
	log  *gbytes.Buffer
}

func tryPublish(toolsets []route.Toolset, prefixes ...string) (published, error) {
	p := published{log: gbytes.NewBuffer()}
	registry, err := route.NewRegistry(slog.New(slog.NewTextHandler(p.log, nil)), toolsets...)
	if err != nil {
		return p, err
	}
	surface, err := registry.Publish(prefixes...)
	if err != nil {
		return p, err
	}
	info := route.Info{Name: "shop", Version: "1"}
	p.rest = surface.REST(info)
	p.mcp, err = surface.MCP(info)
	return p, err
}

// publish serves the sample toolsets.
func publish(prefixes ...string) published {
	GinkgoHelper()
	p, err := tryPublish(samples(), prefixes...)
	Expect(err).NotTo(HaveOccurred())
	return p
}

// send makes a REST request such as "GET /items".
func (p published) send(line, body string) *httptest.ResponseRecorder {
	method, target, _ := strings.Cut(line, " ")
	response := httptest.NewRecorder()
	p.rest.ServeHTTP(response, httptest.NewRequest(method, target, strings.NewReader(body)))
	return response
}

// ask makes an MCP request and returns the whole response.
func (p published) ask(method, params string) []byte {
	request := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, method, params)
	response, err := json.Marshal(p.mcp.HandleMessage(context.Background(), []byte(request)))
	Expect(err).NotTo(HaveOccurred())
	return response
}

type toolResult struct {
	IsError           bool
	StructuredContent json.RawMessage
	Content           []struct{ Text string }
}

func (r toolResult) text() string { return r.Content[0].Text }

func (p published) call(name, arguments string) toolResult {
	response := p.ask("tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, name, arguments))
	result := decode[struct{ Result toolResult }](response).Result
	Expect(result.Content).To(HaveLen(1), string(response))
	return result
}

type listedTool struct {
	Name, Title, Description               string
	InputSchema, OutputSchema, Annotations json.RawMessage
}

func (p published) tools() map[string]listedTool {
	tools := map[string]listedTool{}
	for _, tool := range decode[struct{ Result struct{ Tools []listedTool } }](p.ask("tools/list", "{}")).Result.Tools {
		tools[tool.Name] = tool
	}
	return tools
}

func decode[T any](data []byte) T {
	var value T
	Expect(json.Unmarshal(data, &value)).To(Succeed(), string(data))
	return value
}

func detailOf(response *httptest.ResponseRecorder) string {
	Expect(response).To(HaveHTTPHeaderWithValue("Content-Type", "application/problem+json"))
	return decode[struct{ Detail string }](response.Body.Bytes()).Detail
}
