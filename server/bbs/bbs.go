// Package bbs is the bbs_ toolset: it lets an agent use a telnet board, and
// shows what its sessions have seen.
package bbs

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/lorekeeper/lorekeeper/server/bbs/session"
	"github.com/lorekeeper/lorekeeper/server/route"
)

// Toolset returns the bbs_ tools, which close the pool at shutdown.
func Toolset(pool *session.Pool) route.Toolset {
	return route.Toolset{Prefix: "bbs_", Close: pool.Close, Register: func(r *route.Registry) {
		terminal{pool}.register(r)
		views{pool: pool, registry: r}.register()
	}}
}

// BoardChoice names the board to connect to.
type BoardChoice struct {
	Board string `json:"board" minLength:"1" maxLength:"200" doc:"The board's name; never an address."`
}

// SessionChoice names the session that a call is about.
type SessionChoice struct {
	SessionID string `json:"session_id,omitempty" maxLength:"64" doc:"From the connect call. May be left out while exactly one session is open."`
}

// Patience is how long a call waits.
type Patience struct {
	TimeoutMS int `json:"timeout_ms,omitempty" default:"10000" minimum:"0" maximum:"60000" doc:"How long to wait, in milliseconds."`
}

// Timeout returns the wait as a duration.
func (p Patience) Timeout() time.Duration { return time.Duration(p.TimeoutMS) * time.Millisecond }

// Sensitivity lets a caller mark a password that no prompt announces.
type Sensitivity struct {
	Sensitive bool `json:"sensitive,omitempty" doc:"Hide these keys as if typed at a password prompt, which is noticed without this."`
}

// Keystrokes is the input of bbs_send.
type Keystrokes struct {
	Text string `json:"text" minLength:"1" maxLength:"4096" doc:"The keys. A newline or carriage return is Enter; none is added."`
	Sensitivity
	SessionChoice
}

// Expectation is the input of bbs_read_until.
type Expectation struct {
	Pattern string `json:"pattern" minLength:"1" maxLength:"500" doc:"An RE2 regular expression. ^ and $ match at each line; (?i) ignores case."`
	Patience
	SessionChoice
}

// Wait is the screen at the end of a wait.
type Wait struct {
	Matched bool `json:"matched" doc:"False if the time ran out or the session ended first."`
	session.View
}

// DescribeBoards tells a model which boards it can reach.
func DescribeBoards(pool *session.Pool) string {
	if boards := pool.Boards(); len(boards) > 0 {
		return "The boards are: " + strings.Join(boards, ", ") + "."
	}
	return "The operator has named no board."
}

// terminal holds the operations that work a connection.
type terminal struct{ pool *session.Pool }

func (t terminal) register(r *route.Registry) {
	route.Add(r, route.Operation{
		Name: "bbs_connect", Title: "Connect to a board",
		Description: "Opens a telnet session and returns its session_id and first screen. " + DescribeBoards(t.pool),
		Method:      http.MethodPost, Path: "/api/v1/bbs/connect", OpenWorld: true,
	}, t.connect)
	route.Add(r, route.Operation{
		Name: "bbs_read", Title: "Read the screen",
		Description: "Returns the screen, and hands over the rows that scrolled off it since the last result. " +
			"It sends nothing, and keeps the session from going idle.",
		Method: http.MethodPost, Path: "/api/v1/bbs/read", OpenWorld: true,
	}, t.read)
	route.Add(r, route.Operation{
		Name: "bbs_send", Title: "Type on the board",
		Description: "Types text and returns the screen once the board has answered, or after a second. " +
			"End a line with a newline; a menu's hot key needs none. What is typed at a password prompt is never shown again.",
		Method: http.MethodPost, Path: "/api/v1/bbs/send", Destructive: true, OpenWorld: true,
	}, t.send)
	route.Add(r, route.Operation{
		Name: "bbs_read_until", Title: "Wait for text",
		Description: "Waits until the board prints text that matches a pattern, and returns the screen; on timeout, " +
			"with matched false. It searches only what has arrived since the last send or the last match.",
		Method: http.MethodPost, Path: "/api/v1/bbs/read-until", OpenWorld: true,
	}, t.readUntil)
	route.Add(r, route.Operation{
		Name: "bbs_disconnect", Title: "Hang up",
		Description: "Closes the connection at once, without logging off; the board may drop unsaved work.",
		Method:      http.MethodPost, Path: "/api/v1/bbs/disconnect", Destructive: true, OpenWorld: true,
	}, t.disconnect)
}

func (t terminal) connect(ctx context.Context, in BoardChoice) (session.View, error) {
	_, view, err := t.pool.Connect(ctx, in.Board)
	return view, err
}

func (t terminal) read(ctx context.Context, in SessionChoice) (session.View, error) {
	s, err := t.pool.Use(in.SessionID)
	if err != nil {
		return session.View{}, err
	}
	return s.Read(ctx), nil
}

func (t terminal) send(ctx context.Context, in Keystrokes) (session.View, error) {
	s, err := t.pool.Use(in.SessionID)
	if err != nil {
		return session.View{}, err
	}
	return s.Send(ctx, session.Keys{Text: in.Text, Sensitive: in.Sensitive})
}

func (t terminal) readUntil(ctx context.Context, in Expectation) (Wait, error) {
	s, err := t.pool.Use(in.SessionID)
	if err != nil {
		return Wait{}, err
	}
	view, matched, err := s.ReadUntil(ctx, in.Pattern, in.Timeout())
	return Wait{Matched: matched, View: view}, err
}

func (t terminal) disconnect(_ context.Context, in SessionChoice) (session.Status, error) {
	s, err := t.pool.Use(in.SessionID)
	if err != nil {
		return session.Status{}, err
	}
	return s.Disconnect(), nil
}
