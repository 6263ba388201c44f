package server

import (
	"context"
	"crypto/rand"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/mark3labs/mcp-go/client"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("HTTP", func() {
	var (
		s       *testServer
		address string
		result  <-chan error
		stop    func()
	)
	start := func(config Config) {
		s = newTestServer(config)
		listener, err := s.Listen("127.0.0.1:0")
		Expect(err).NotTo(HaveOccurred())
		address = listener.Addr().String()
		result, stop = inBackground(func(ctx context.Context) error { return s.Serve(ctx, listener) })
	}
	// send posts the body if there is one. Headers come as name and value.
	send := func(path, body string, headers ...string) *httptest.ResponseRecorder {
		request, err := http.NewRequest(http.MethodGet, "http://"+address+path, strings.NewReader(body))
		Expect(err).NotTo(HaveOccurred())
		if body != "" {
			request.Method = http.MethodPost
			request.Header.Set("Content-Type", "application/json")
		}
		for i := 0; i < len(headers); i += 2 {
			request.Header.Add(headers[i], headers[i+1])
		}
		request.Host = request.Header.Get("Host")
		response, err := http.DefaultClient.Do(request)
		Expect(err).NotTo(HaveOccurred())
		defer response.Body.Close()
		kept := httptest.NewRecorder()
		kept.Code = response.StatusCode
		Expect(kept.Body.ReadFrom(response.Body)).Error().NotTo(HaveOccurred())
		return kept
	}
	sendSlowCall := func() <-chan *httptest.ResponseRecorder {
		answer := make(chan *httptest.ResponseRecorder, 1)
		go func() {
			defer GinkgoRecover()
			answer <- send("/mcp", callWait)
		}()
		Eventually(s.waiting).Should(Receive())
		return answer
	}
	statuses := func(headers ...string) []int {
		return []int{send("/echo", "", headers...).Code, send("/openapi.json", "", headers...).Code, send("/mcp", ping, headers...).Code}
	}

	DescribeTable("speaks the revision", func(ctx context.Context, revision string) {
		start(Config{})
		c, err := client.NewStreamableHttpClient("http://" + address + "/mcp")
		Expect(err).NotTo(HaveOccurred())
		expectConversation(ctx, c, revision)
	}, everyRevision())

	DescribeTable("checks Host and Origin on every route",
		func(header, value string, status int) {
			start(Config{AllowedHosts: []string{"lore.example"}})
			Expect(statuses(header, value)).To(HaveEach(status))
		},
		Entry(nil, "Host", "LOCALHOST:80", 200),
		Entry(nil, "Host", "[::1]:80", 200),
		Entry(nil, "Host", "lore.example", 200),
		Entry(nil, "Host", "other.example", 403),
		Entry(nil, "Host", "127.0.0.1.other.example", 403),
		Entry(nil, "Origin", "http://localhost:6274", 200),
		Entry(nil, "Origin", "https://lore.example", 200),
		Entry(nil, "Origin", "http://other.example", 403),
		Entry(nil, "Origin", "http://localhost.other.example", 403),
		Entry(nil, "Origin", "http://localhost@other.example", 403),
		Entry(nil, "Origin", "null", 403),
	)

	It("wants the token on every route, and says so in the OpenAPI document", func() {
		token := rand.Text()
		start(Config{Token: token})
		Expect(statuses()).To(HaveEach(401))
		Expect(statuses("Authorization", "Bearer "+token[1:])).To(HaveEach(401))
		Expect(statuses("Authorization", "Basic "+token)).To(HaveEach(401))
		Expect(statuses("Authorization", "bearer "+token)).To(HaveEach(200))
		Expect(statuses("Authorization", "Bearer "+token, "Origin", "http://other.example")).To(HaveEach(403))
		Expect(send("/openapi.json", "", "Authorization", "Bearer "+token)).To(HaveHTTPBody(ContainSubstring(`"scheme":"bearer"`)))
	})

	It("takes any Host beyond loopback, but no foreign Origin", func() {
		token := rand.Text()
		status := func(origin ...string) int {
			request, response := httptest.NewRequest(http.MethodGet, "http://lore.example/", nil), httptest.NewRecorder()
			request.Header = http.Header{"Authorization": {"Bearer " + token}, "Origin": origin}
			gate{token: token, anyHost: true, next: http.NotFoundHandler()}.ServeHTTP(response, request)
			return response.Code
		}
		Expect(status()).To(Equal(http.StatusNotFound))
		Expect(status("http://lore.example")).To(Equal(http.StatusForbidden))
	})

	DescribeTable("does not listen",
		func(address, cause string) {
			Expect(newTestServer(Config{}).Listen(address)).Error().To(MatchError(ContainSubstring(cause)))
		},
		Entry(nil, ":0", "set LOREKEEPER_TOKEN"),
		Entry(nil, "0.0.0.0:0", "set LOREKEEPER_TOKEN"),
		Entry(nil, "[::]:0", "set LOREKEEPER_TOKEN"),
		Entry(nil, "8080", "give HOST:PORT"),
	)

	It("offers no event stream", func() {
		start(Config{})
		Expect(send("/mcp", "", "Accept", "text/event-stream").Code).To(Equal(http.StatusMethodNotAllowed))
	})

	It("refuses a message that is too large", func() {
		start(Config{})
		Expect(send("/mcp", strings.Repeat(" ", maxMessageBytes)+ping).Code).To(Equal(http.StatusRequestEntityTooLarge))
	})

	It("lets no client cancel another's call", func() {
		start(Config{})
		answer := sendSlowCall()
		Expect(send("/mcp", cancelWait).Code).To(Equal(http.StatusAccepted))
		Consistently(s.cancelled, "50ms").ShouldNot(BeClosed())
		close(s.release)
		Eventually(answer).Should(Receive(HaveHTTPBody(ContainSubstring(`"structuredContent":{"n":1}`))))
	})

	It("stops after finishing a call, without waiting for a connection that was never used", func() {
		start(Config{})
		unused, err := net.Dial("tcp", address)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(unused.Close)
		answer := sendSlowCall()
		stop()
		Consistently(result, "50ms").ShouldNot(Receive())
		close(s.release)
		Eventually(answer).Should(Receive(HaveHTTPBody(ContainSubstring(`"structuredContent":{"n":1}`))))
		Eventually(result, shutdownGrace/2).Should(Receive(Succeed()))
	})
})
