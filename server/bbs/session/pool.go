// Package session keeps an agent's connections to telnet boards: what each
// screen shows, what was typed, and which of that must never be shown again.
package session

import (
	"context"
	"crypto/rand"
	"maps"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lorekeeper/lorekeeper/server/route"
)

// Limits bounds a pool's connections.
type Limits struct {
	// Open is how many may be open at once. As many ended ones are remembered.
	Open int
	// Dial, Write and Idle are how long a board may take to accept a
	// connection, to accept keys, and an agent to use the connection again.
	Dial, Write, Idle time.Duration
	// Telnet has no mark for the end of an answer, so silence stands in for one:
	// PromptSilence where the answer stops at a prompt, and Silence anywhere else.
	PromptSilence, Silence time.Duration
}

// DefaultLimits returns the limits that the server runs with.
func DefaultLimits() Limits {
	return Limits{
		Open: 8, Dial: 10 * time.Second, Write: 5 * time.Second, Idle: 30 * time.Minute,
		PromptSilence: 60 * time.Millisecond, Silence: 300 * time.Millisecond,
	}
}

// Pool opens sessions, to named boards only, and finds them again.
type Pool struct {
	boards map[string]string
	limits Limits

	mu       sync.Mutex
	sessions []*Session // oldest first
	dialing  int
	closed   bool
}

// NewPool takes each board's HOST:PORT by its name. It opens nothing.
func NewPool(boards map[string]string, limits Limits) *Pool {
	return &Pool{boards: boards, limits: limits}
}

// Boards returns the boards' names, sorted.
func (p *Pool) Boards() []string { return slices.Sorted(maps.Keys(p.boards)) }

// Connect opens a session and returns the board's first screen.
func (p *Pool) Connect(ctx context.Context, board string) (*Session, View, error) {
	s, err := p.open(ctx, board)
	if err != nil {
		return nil, View{}, err
	}
	s.await(ctx, greetingWait, s.answered)
	if err := ctx.Err(); err != nil {
		s.Disconnect() // nobody will learn its id
		return nil, View{}, err
	}
	return s, s.view(), nil
}

func (p *Pool) open(ctx context.Context, board string) (*Session, error) {
	address, known := p.boards[board]
	switch {
	case len(p.boards) == 0:
		return nil, route.NotFound("no board can be reached: start the server with --board NAME=HOST:PORT")
	case !known:
		return nil, route.NotFound("there is no board %q; the boards are: %s", board, strings.Join(p.Boards(), ", "))
	}
	if err := p.reserve(); err != nil {
		return nil, err
	}
	dialer := net.Dialer{Timeout: p.limits.Dial}
	conn, err := dialer.DialContext(ctx, "tcp", address)

	p.mu.Lock()
	defer p.mu.Unlock()
	p.dialing--
	if err != nil {
		return nil, route.Unavailable("cannot reach board %q: %v", board, err)
	}
	if p.closed {
		conn.Close()
		return nil, route.Unavailable("the server is shutting down")
	}
	// The id is random because traces name it, and they outlive the process.
	s := start("bbs-"+strings.ToLower(rand.Text()[:8]), board, conn, p.limits)
	p.sessions = append(p.sessions, s)
	if len(p.sessions) > 2*p.limits.Open {
		oldest := slices.IndexFunc(p.sessions, func(s *Session) bool { return !s.Status().Connected })
		p.sessions = slices.Delete(p.sessions, oldest, oldest+1)
	}
	return s, nil
}

func (p *Pool) reserve() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if open := p.connected(); len(open)+p.dialing >= p.limits.Open {
		return route.Conflict("%d connections are the limit; disconnect one of: %s", p.limits.Open, list(open))
	}
	p.dialing++
	return nil
}

// Find returns the session with the id, or without an id the only open one.
// With none open it returns the latest if that ended unasked, so that the
// agent can learn why; otherwise there is nothing to find, and it returns nil.
func (p *Pool) Find(id string) (*Session, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := slices.IndexFunc(p.sessions, func(s *Session) bool { return s.id == id }); i >= 0 {
		return p.sessions[i], nil
	}
	switch open := p.connected(); {
	case len(open) > 0 && id != "":
		return nil, route.NotFound("there is no session %q; open now: %s", id, list(open))
	case len(open) > 1:
		return nil, route.Invalid("session_id is needed while several sessions are open: %s", list(open))
	case len(open) == 1:
		return open[0], nil
	case id == "" && len(p.sessions) > 0 && !p.sessions[len(p.sessions)-1].disconnected():
		return p.sessions[len(p.sessions)-1], nil
	}
	return nil, nil
}

// Use is Find for a call that needs a session that it has not disconnected.
func (p *Pool) Use(id string) (*Session, error) {
	s, err := p.Find(id)
	switch {
	case err != nil:
		return nil, err
	case s == nil && id != "":
		return nil, route.NotFound("there is no session %q, and none is open: connect first", id)
	case s == nil:
		return nil, route.Conflict("no board is connected: connect first")
	case s.disconnected():
		return nil, route.Conflict("session %s was disconnected: connect again", s.id)
	}
	s.idle.Reset(p.limits.Idle)
	return s, nil
}

// Close ends every session.
func (p *Pool) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	for _, s := range p.sessions {
		s.end("the server shut down")
	}
	return nil
}

func (p *Pool) connected() []*Session {
	var open []*Session
	for _, s := range p.sessions {
		if s.Status().Connected {
			open = append(open, s)
		}
	}
	return open
}

func list(sessions []*Session) string {
	names := make([]string, len(sessions))
	for i, s := range sessions {
		names[i] = s.id + " (" + s.board + ")"
	}
	return strings.Join(names, ", ")
}
