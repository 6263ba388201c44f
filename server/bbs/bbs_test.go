package bbs_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lorekeeper/lorekeeper/fixtures/board"
	"github.com/lorekeeper/lorekeeper/server/bbs"
	"github.com/lorekeeper/lorekeeper/server/bbs/session"
	"github.com/lorekeeper/lorekeeper/server/route"
)

type args map[string]any

type usageQuery struct {
	ConversationID string `json:"conversation_id"`
}

type usageReport struct {
	Total  bbs.Usage        `json:"total"`
	Models []bbs.ModelUsage `json:"models"`
}

func fakeStudio(byConversation map[string]usageReport) route.Toolset {
	return route.Toolset{Prefix: "studio_", Register: func(r *route.Registry) {
		op := route.Operation{Name: "studio_get_usage", Title: "Usage", Description: "Usage.", Method: http.MethodGet, Path: "/usage"}
		route.Add(r, op, func(_ context.Context, q usageQuery) (usageReport, error) {
			return byConversation[q.ConversationID], nil
		})
	}}
}

func call[O any](r *route.Registry, tool string, arguments args) O {
	GinkgoHelper()
	output, err := route.Call[O](context.Background(), r, tool, arguments)
	Expect(err).NotTo(HaveOccurred())
	return output
}

var _ = Describe("The bbs_ tools", func() {
	var (
		r     *route.Registry
		usage map[string]usageReport
	)
	BeforeEach(func() {
		b, err := board.Start(board.TradeWars("jabberwock"))
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(b.Close)
		usage = map[string]usageReport{}
		pool := session.NewPool(map[string]string{"inn": b.Addr()}, session.DefaultLimits())
		r, err = route.NewRegistry(slog.New(slog.DiscardHandler), bbs.Toolset(pool), fakeStudio(usage))
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(r.Close)
	})

	DescribeTable("say in an ordinary result that nothing is connected",
		func(view, empty string) {
			for _, arguments := range []args{{}, {"session_id": "gone"}} {
				Expect(call[json.RawMessage](r, "bbs_debug_"+view, arguments)).To(
					MatchJSON(`{"connected": false, "message": "No board is connected.", ` + empty + `}`))
			}
		},
		Entry(nil, "bot_state", `"warps": [], "unexplored_warps": [], "sectors_visited": [], "sectors_visited_count": 0`),
		Entry(nil, "learning_state", `"prompts": []`),
		Entry(nil, "llm_stats", `"models": []`),
		Entry(nil, "session_events", `"events": []`),
	)

	It("log in, show what happened, and hang up", func(ctx context.Context) {
		id := call[session.View](r, "bbs_connect", args{"board": "inn"}).SessionID
		Expect(call[bbs.Wait](r, "bbs_read_until", args{"pattern": "name"}).Matched).To(BeTrue())
		call[session.View](r, "bbs_send", args{"text": "alice\njabberwock\n"})
		Expect(call[bbs.Wait](r, "bbs_read_until", args{"pattern": `Help\)\? :`}).Matched).To(BeTrue())

		late := call[bbs.Wait](r, "bbs_read_until", args{"pattern": "name", "timeout_ms": 0})
		Expect(late.Matched).To(BeFalse())
		Expect(late.Screen).To(ContainSubstring("Password: **********\nWelcome, alice."))
		Expect(call[session.View](r, "bbs_read", args{"session_id": id})).To(Equal(late.View))

		Expect(call[bbs.BotState](r, "bbs_debug_bot_state", nil).Warps).To(Equal([]int{12, 655, 901}))
		learned := call[bbs.LearningState](r, "bbs_debug_learning_state", nil)
		Expect(learned.Prompts).To(ContainElement(session.PromptCount{Prompt: "Password:", Count: 1}))
		Expect(learned.Buffer.CursorLine).To(Equal("Command [TL=00:00:00]:[734] (?=Help)? :"))

		Expect(call[session.Status](r, "bbs_disconnect", nil).Connected).To(BeFalse())
		Expect(route.Call[session.View](ctx, r, "bbs_read", args{})).Error().To(MatchError(ContainSubstring("connect first")))
		Expect(call[bbs.SessionEvents](r, "bbs_debug_session_events", args{"session_id": id, "limit": 2}).Events).To(
			HaveExactElements(HaveField("Type", session.EventTimeout), HaveField("Type", session.EventDisconnect)))
	})

	It("report the usage of the session's own traces, or that there are none", func() {
		id := call[session.View](r, "bbs_connect", args{"board": "inn"}).SessionID
		spent := bbs.Usage{Calls: 2, InputTokens: 900, CacheReadTokens: 700, CostUSD: new(0.25)}
		report := usageReport{Total: spent, Models: []bbs.ModelUsage{{Model: "small", Usage: spent}}}

		usage["another"] = report
		stats := call[bbs.LLMStats](r, "bbs_debug_llm_stats", nil)
		Expect(stats.Total).To(BeNil())
		Expect(stats.Message).To(HavePrefix("No traces"))

		usage[id] = report
		Expect(call[bbs.LLMStats](r, "bbs_debug_llm_stats", nil)).To(Equal(bbs.LLMStats{
			Status: session.Status{Connected: true, SessionID: id, Board: "inn"}, Total: &spent, Models: report.Models,
		}))
	})
})
