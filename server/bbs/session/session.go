package session

import (
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"time"

	"github.com/lorekeeper/lorekeeper/server/bbs/screen"
	"github.com/lorekeeper/lorekeeper/server/bbs/telnet"
	"github.com/lorekeeper/lorekeeper/server/tw2002/game"
)

const hungUp = "the board hung up"

// Session is one connection to a board. It is safe for concurrent use.
type Session struct {
	id, board string
	conn      net.Conn
	limits    Limits
	idle      *time.Timer
	// keyboard is held for a whole send, so that two do not interleave.
	keyboard chan struct{}

	mu      sync.Mutex
	telnet  *telnet.Client
	screen  *screen.Screen
	typing  typing
	game    game.Tracker
	prompts prompts
	events  eventLog
	goal    string

	received   int64
	lastOutput time.Time
	// afterKeys is where the board stood when it was last sent keys.
	afterKeys place
	// changed is closed, and replaced, when there is new output or an ending.
	changed  chan struct{}
	ending   string
	released bool
}

// place tells one moment of the board's output from a later one.
type place struct {
	line   int
	prompt string
}

func start(id, board string, conn net.Conn, limits Limits) *Session {
	s := &Session{
		id: id, board: board, conn: conn, limits: limits,
		keyboard: make(chan struct{}, 1),
		changed:  make(chan struct{}),
		telnet: telnet.NewClient(telnet.Terminal{
			Type: "ANSI", Columns: screen.Columns, Rows: screen.Rows, Charset: []string{"CP437", "IBM437"},
		}),
	}
	s.screen = screen.New(func(line string) {
		s.game.Observe(line)
		s.typing.observe(line)
	})
	s.events.add(EventConnect, board)

	s.mu.Lock() // the timer's function stops the timer
	s.idle = time.AfterFunc(limits.Idle, func() { s.end(fmt.Sprintf("it was not used for %v", limits.Idle)) })
	s.mu.Unlock()
	go s.listen()
	return s
}

// listen reads whether or not the agent does, since a board expects its
// queries answered at once.
func (s *Session) listen() {
	buffer := make([]byte, 4096)
	for {
		n, err := s.conn.Read(buffer)
		if reply := s.receive(buffer[:n]); len(reply) > 0 {
			s.write(reply)
		}
		if err != nil {
			s.end(hungUp)
			return
		}
	}
}

func (s *Session) receive(wire []byte) []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	data, reply := s.telnet.Receive(wire)
	if len(data) > 0 && s.ending == "" {
		reply = append(reply, s.screen.Write(data)...)
		s.game.ObservePrompt(s.screen.Prompt())
		s.received += int64(len(data))
		s.lastOutput = time.Now()
		s.announce()
	}
	return reply
}

// write reports whether the bytes went out. After a hang-up it leaves the
// ending to listen, which may have the board's last words still to read.
func (s *Session) write(wire []byte) bool {
	_ = s.conn.SetWriteDeadline(time.Now().Add(s.limits.Write)) // if this fails, so does Write
	_, err := s.conn.Write(wire)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		s.end(fmt.Sprintf("the board accepted no input for %v", s.limits.Write))
	}
	return err == nil
}

func (s *Session) announce() {
	close(s.changed)
	s.changed = make(chan struct{})
}

func (s *Session) place() place {
	return place{line: s.screen.Transcript().LineNumber(), prompt: s.screen.Prompt()}
}

// end closes the connection. The first reason given is the one kept.
func (s *Session) end(reason string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ending != "" {
		return
	}
	s.notePrompt()
	s.ending = reason
	s.events.add(EventDisconnect, reason)
	s.idle.Stop()
	s.conn.Close()
	s.announce()
}

// Disconnect hangs up.
func (s *Session) Disconnect() Status {
	s.end("it was disconnected")
	s.mu.Lock()
	defer s.mu.Unlock()
	s.released = true
	return s.status()
}

func (s *Session) disconnected() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.released
}

// SetGoal notes what the agent is trying to do. Nothing acts on it.
func (s *Session) SetGoal(goal string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if goal != s.goal {
		s.goal = goal
		s.events.add(EventGoal, goal)
	}
}
