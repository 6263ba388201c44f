package server

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lorekeeper/lorekeeper/fixtures/board"
)

// instance is a real server on loopback.
type instance struct {
	*Server
	url string
}

func startInstance(config Config, tools ...string) instance {
	GinkgoHelper()
	config.Tools, config.Log = tools, slog.New(slog.NewTextHandler(GinkgoWriter, nil))
	s, err := New(config)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(s.Close)
	listener, err := s.Listen("127.0.0.1:0")
	Expect(err).NotTo(HaveOccurred())
	inBackground(func(ctx context.Context) error { return s.Serve(ctx, listener) })
	return instance{s, "http://" + listener.Addr().String()}
}

func (i instance) ask(tool, arguments string) mcp.JSONRPCMessage {
	request := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, tool, arguments)
	return i.mcp.HandleMessage(context.Background(), []byte(request))
}

func (i instance) call(tool, arguments string) string {
	GinkgoHelper()
	response := i.ask(tool, arguments)
	Expect(response).To(HaveField("Result.IsError", false))
	return string(response.(mcp.JSONRPCResponse).Result.(*mcp.CallToolResult).RawStructuredContent)
}

func (i instance) rest(method, path, body string) string {
	GinkgoHelper()
	request, err := http.NewRequest(method, i.url+path, strings.NewReader(body))
	Expect(err).NotTo(HaveOccurred())
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	Expect(err).NotTo(HaveOccurred())
	Expect(response.StatusCode).To(Equal(http.StatusOK), string(answer))
	return string(answer)
}

var _ = Describe("a game on a scripted board", Ordered, func() {
	const password = "jabberwock"
	var config Config
	var player instance

	BeforeAll(func() {
		inn, err := board.Start(board.TradeWars(password))
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(inn.Close)
		config = Config{DataDir: GinkgoT().TempDir(), Boards: map[string]string{"inn": inn.Addr()}}
		player = startInstance(config, "bbs_", "tw2002_")

		var opened struct {
			ID string `json:"session_id"`
		}
		Expect(json.Unmarshal([]byte(player.call("tw2002_connect", `{"board":"inn"}`)), &opened)).To(Succeed())
		for _, keys := range []string{"alice", password, "12"} {
			Expect(player.call("tw2002_command", `{"keys":"`+keys+`\n"}`)).To(ContainSubstring(`"matched":true`))
		}
		// Another instance takes the agent's traces; the player reads them with its own studio_ hidden.
		conversation := `"attributes":[{"key":"gen_ai.conversation.id","value":{"stringValue":"` + opened.ID + `"}},`
		spans := strings.Replace(spanBatch(strings.Repeat("a", 32)), `"attributes":[`, conversation, 1)
		startInstance(config, "studio_").rest(http.MethodPost, "/v1/traces", spans)
	})

	DescribeTable("looks the same through the proxy, its target and both routes", func(command, fact string) {
		arguments, query := `{}`, ""
		if command == "session_events" {
			arguments, query = `{"limit":2,"event_type":"send"}`, "limit=2&event_type=send"
		}
		target := player.call("bbs_debug_"+command, arguments)
		Expect(target).To(And(ContainSubstring(`"connected":true`), ContainSubstring(fact), Not(ContainSubstring(password))))

		withCommand := strings.Replace(`{"command":"`+command+`",`+arguments[1:], ",}", "}", 1)
		Expect([]string{
			player.call("tw2002_debug", withCommand),
			player.rest(http.MethodGet, "/api/v1/tw2002/debug?command="+command+"&"+query, ""),
			player.rest(http.MethodGet, "/api/v1/bbs/debug/"+strings.ReplaceAll(command, "_", "-")+"?"+query, ""),
		}).To(HaveEach(target))
	},
		Entry(nil, "bot_state", `"sectors_visited":[734,12]`),
		Entry(nil, "learning_state", `"prompt":"Password:"`),
		Entry(nil, "llm_stats", fmt.Sprintf(`"input_tokens":%d`, 100*spansPerBatch)),
		Entry(nil, "session_events", `"withheld":true`),
	)

	It("can be played and inspected with bbs_ hidden", func() {
		alone := startInstance(config, "tw2002_")
		alone.call("tw2002_connect", `{"board":"inn"}`)
		Expect(alone.call("tw2002_debug", `{"command":"session_events"}`)).To(ContainSubstring(`"event_type":"connect"`))
		Expect(alone.ask("bbs_debug_session_events", `{}`)).To(HaveField("Error.Message", ContainSubstring("not found")))
	})
})
