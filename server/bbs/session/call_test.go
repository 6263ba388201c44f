package session_test

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lorekeeper/lorekeeper/fixtures/board"
	"github.com/lorekeeper/lorekeeper/server/bbs/session"
)

// patient is a timeout that a passing spec never reaches; brief is one that it does.
const patient, brief = 20 * time.Second, 50 * time.Millisecond

func newPool(script board.Script, limits session.Limits) *session.Pool {
	GinkgoHelper()
	b, err := board.Start(script)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(b.Close)
	pool := session.NewPool(map[string]string{"inn": b.Addr()}, limits)
	DeferCleanup(pool.Close)
	return pool
}

// call is a session whose calls must succeed, and the screens that they returned.
type call struct {
	*session.Session
	views []session.View
}

func connect(pool *session.Pool) *call {
	GinkgoHelper()
	s, view, err := pool.Connect(context.Background(), "inn")
	Expect(err).NotTo(HaveOccurred())
	return &call{s, []session.View{view}}
}

// hasty limits barely wait for silence. They suit the specs that wait for patterns, which are most.
func hasty() session.Limits {
	limits := session.DefaultLimits()
	limits.PromptSilence, limits.Silence = time.Millisecond, brief
	return limits
}

func dial(script board.Script) *call {
	GinkgoHelper()
	return connect(newPool(script, hasty()))
}

// dialPaced is for a spec that depends on the board's having answered one line before the next is sent.
func dialPaced(script board.Script) *call {
	GinkgoHelper()
	return connect(newPool(script, session.DefaultLimits()))
}

func (c *call) last() session.View { return c.views[len(c.views)-1] }

func (c *call) send(text string) {
	GinkgoHelper()
	view, err := c.Send(context.Background(), session.Keys{Text: text})
	Expect(err).NotTo(HaveOccurred())
	c.views = append(c.views, view)
}

func (c *call) until(pattern string, timeout time.Duration) bool {
	GinkgoHelper()
	view, matched, err := c.ReadUntil(context.Background(), pattern, timeout)
	Expect(err).NotTo(HaveOccurred())
	c.views = append(c.views, view)
	return matched
}

func (c *call) play(keys string, timeout time.Duration) bool {
	GinkgoHelper()
	view, prompted, err := c.Play(context.Background(), session.Keys{Text: keys}, timeout)
	Expect(err).NotTo(HaveOccurred())
	c.views = append(c.views, view)
	return prompted
}

func repeatAfterMe(c *board.Caller) {
	for {
		c.Print("You said " + c.Ask("Say: ", board.Plain) + ".\r\n")
	}
}
