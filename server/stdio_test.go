package server

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
)

var _ = Describe("stdio", func() {
	var (
		s   *testServer
		out *gbytes.Buffer
	)
	BeforeEach(func() { s, out = newTestServer(Config{}), gbytes.NewBuffer() })

	answers := func(input string) []string {
		GinkgoHelper()
		Expect(s.ServeStdio(context.Background(), strings.NewReader(input), out)).To(Succeed())
		return strings.Split(strings.TrimSuffix(string(out.Contents()), "\n"), "\n")
	}
	connect := func(out io.Writer) (in *io.PipeWriter, result <-chan error, stop func()) {
		reader, in := io.Pipe()
		DeferCleanup(in.Close)
		result, stop = inBackground(func(ctx context.Context) error { return s.ServeStdio(ctx, reader, out) })
		return in, result, stop
	}

	DescribeTable("speaks the revision", func(ctx context.Context, revision string) {
		reader, writer := io.Pipe()
		in, _, _ := connect(writer)
		expectConversation(ctx, client.NewClient(transport.NewIO(reader, in, nil)), revision)
	}, everyRevision())

	DescribeTable("encodes a tool's result as mcp-go does", func(ctx context.Context, params string) {
		response := s.mcp.HandleMessage(ctx, []byte(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"test_echo",`+params+`}}`))
		want, err := json.Marshal(response)
		Expect(err).NotTo(HaveOccurred())
		Expect(writeLine(bufio.NewWriter(out), response)).To(Succeed())
		Expect(out.Contents()).To(And(MatchJSON(want), ContainSubstring(`"content"`)))
	},
		Entry("a success", `"arguments":{"n":1}`),
		Entry("a refusal", `"arguments":{"<m>":1}`),
		Entry("in the stateless revision",
			`"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`),
	)

	It("answers every pipelined request before it ends", func() {
		var input strings.Builder
		for id := range 500 {
			fmt.Fprintf(&input, `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"test_echo"}}`+"\n", id)
		}
		Expect(answers(input.String())).To(And(HaveLen(500), HaveEach(ContainSubstring(`"structuredContent":{}`))))
	})

	It("answers others during a slow call, and lets that finish after the input ends", func() {
		in, result, _ := connect(out)
		fmt.Fprintln(in, callWait+"\n"+ping)
		in.Close()
		Eventually(out).Should(gbytes.Say(pong))
		Consistently(result, "50ms").ShouldNot(Receive())
		close(s.release)
		Eventually(result).Should(Receive(Succeed()))
		Expect(out).To(gbytes.Say(`"structuredContent":{"n":1}`))
	})

	It("takes CRLF, blank lines and a last line with no break", func() {
		Expect(answers("\r\n \n" + ping)).To(ConsistOf(pong))
	})

	It("refuses what is not JSON, and carries on", func() {
		Expect(answers("hello\n" + ping + "\r\n")).To(ConsistOf(ContainSubstring(`"code":-32700`), pong))
	})

	It("takes a message of the largest size", func() {
		Expect(answers(strings.Repeat(" ", maxMessageBytes-len(ping)) + ping + "\r\n")).To(ConsistOf(pong))
	})

	DescribeTable("refuses a larger one, by id if it can, and carries on",
		func(format, id string) {
			line := fmt.Sprintf(format, strings.Repeat("x", maxMessageBytes))
			Expect(answers(line + "\n" + ping)).To(ConsistOf(
				And(ContainSubstring(`"id":`+id), ContainSubstring("larger than 4194304 bytes")), pong))
		},
		Entry("id first", `{"jsonrpc":"2.0","id":7,"params":"%s"}`, "7"),
		Entry("id last", `{"params":{"id":3,"text":"%s"},"id":7}`, "null"),
		Entry("no JSON", `x%s`, "null"),
	)

	It("acknowledges a subscription before it ends it", func() {
		Expect(answers(`{"jsonrpc":"2.0","id":1,"method":"subscriptions/listen","params":{"notifications":{},"_meta":{` +
			`"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}`,
		)).To(HaveExactElements(ContainSubstring("subscriptions/acknowledged"), ContainSubstring(`"result"`)))
	})

	It("cancels a call when the client asks, and does not answer it", func() {
		Expect(answers(callWait + "\n" + cancelWait + "\n" + ping)).To(ConsistOf(pong))
		Expect(s.cancelled).To(BeClosed())
	})

	It("cancels calls and ends when told to stop, though the input is open", func() {
		in, result, stop := connect(out)
		fmt.Fprintln(in, callWait)
		Eventually(s.waiting).Should(Receive())
		stop()
		Eventually(result).Should(Receive(Succeed()))
		Eventually(s.cancelled).Should(BeClosed())
	})

	It("ends when it cannot write", func() {
		out.Close()
		in, result, _ := connect(out)
		fmt.Fprintln(in, ping)
		Eventually(result).Should(Receive(MatchError(ContainSubstring("closed buffer"))))
	})
})

// Whatever comes in, only whole JSON lines go out.
func FuzzStdio(f *testing.F) {
	RegisterTestingT(f)
	f.Add(ping + "\r\n" + cancelWait + "\n" + `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"test_echo"}}`)
	s := newTestServer(Config{})
	f.Fuzz(func(t *testing.T, input string) {
		if strings.Contains(input, "test_wait") {
			t.Skip("that tool serves one call")
		}
		leadingID([]byte(input))
		var out bytes.Buffer
		if err := s.ServeStdio(t.Context(), strings.NewReader(input), &out); err != nil {
			t.Fatal(err)
		}
		for line := range bytes.Lines(out.Bytes()) {
			if !json.Valid(line) {
				t.Fatalf("not JSON: %q", line)
			}
		}
	})
}
