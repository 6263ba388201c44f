package session_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lorekeeper/lorekeeper/fixtures/board"
	"github.com/lorekeeper/lorekeeper/server/bbs/session"
)

var _ = Describe("Pool", func() {
	var limits session.Limits
	BeforeEach(func() { limits = hasty() })

	It("reaches a board by its name alone, and says when it is down", func(ctx context.Context) {
		b, err := board.Start(repeatAfterMe)
		Expect(err).NotTo(HaveOccurred())
		pool := session.NewPool(map[string]string{"inn": b.Addr()}, limits)
		_, _, err = pool.Connect(ctx, b.Addr())
		Expect(err).To(MatchError(ContainSubstring("the boards are: inn")))

		Expect(b.Close()).To(Succeed())
		_, _, err = pool.Connect(ctx, "inn")
		Expect(err).To(MatchError(ContainSubstring(`cannot reach board "inn"`)))
	})

	It("needs an id only while several sessions are open", func() {
		pool := newPool(repeatAfterMe, limits)
		first, second := connect(pool), connect(pool)
		id := first.Status().SessionID
		Expect(pool.Use("")).Error().To(MatchError(ContainSubstring(id)))
		Expect(pool.Use("other")).Error().To(MatchError(ContainSubstring("there is no session")))
		Expect(pool.Use(id)).To(BeIdenticalTo(first.Session))

		first.Disconnect()
		Expect(pool.Use("")).To(BeIdenticalTo(second.Session))
		Expect(pool.Use(id)).Error().To(MatchError(ContainSubstring("was disconnected")))
		Expect(pool.Find(id)).To(BeIdenticalTo(first.Session))

		second.Disconnect()
		Expect(pool.Use("")).Error().To(MatchError(ContainSubstring("no board is connected")))
	})

	It("bounds the sessions that are open, and those that it remembers", func(ctx context.Context) {
		limits.Open = 1
		pool := newPool(repeatAfterMe, limits)
		first := connect(pool)
		_, _, err := pool.Connect(ctx, "inn")
		Expect(err).To(MatchError(ContainSubstring("the limit")))

		id := first.Disconnect().SessionID
		connect(pool).Disconnect()
		connect(pool)
		Expect(pool.Find(id)).Error().To(MatchError(ContainSubstring("there is no session")))
	})

	It("hangs up when idle, and still finds the session to say why", func() {
		limits.Idle = brief
		dropped := make(chan struct{})
		pool := newPool(func(c *board.Caller) { defer close(dropped); repeatAfterMe(c) }, limits)
		c := connect(pool)
		Eventually(dropped, patient).Should(BeClosed())
		Expect(pool.Use("")).To(BeIdenticalTo(c.Session))
		Expect(c.Status().Message).To(ContainSubstring("not used for 50ms"))
	})

	It("hangs up when closed, and opens no more", func(ctx context.Context) {
		pool := newPool(repeatAfterMe, limits)
		c := connect(pool)
		Expect(pool.Close()).To(Succeed())
		Expect(c.Status().Connected).To(BeFalse())
		_, _, err := pool.Connect(ctx, "inn")
		Expect(err).To(MatchError(ContainSubstring("shutting down")))
	})
})
