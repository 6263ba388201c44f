package session

import (
	"strings"
	"unicode/utf8"

	"github.com/lorekeeper/lorekeeper/server/bbs/screen"
	"github.com/lorekeeper/lorekeeper/server/tw2002/game"
)

// Status says which session a result is about.
type Status struct {
	Connected bool   `json:"connected"`
	SessionID string `json:"session_id,omitempty"`
	Board     string `json:"board,omitempty"`
	Message   string `json:"message,omitempty" doc:"Why there is no connection, or nothing to show."`
}

// Cursor is a position on the screen, counted from 1.
type Cursor struct {
	Row    int `json:"row"`
	Column int `json:"column"`
}

// View is what a person at the terminal would have seen.
type View struct {
	Status
	ScrolledOff string `json:"scrolled_off,omitempty" doc:"Rows that left the screen since the last result."`
	RowsDropped int    `json:"rows_dropped,omitempty" doc:"How many earlier rows scrolled_off leaves out."`
	Screen      string `json:"screen" doc:"The 80x25 screen as text."`
	Cursor      Cursor `json:"cursor" doc:"Counted from 1."`
}

// Buffer is the state of a session's screen.
type Buffer struct {
	Columns       int    `json:"columns"`
	Rows          int    `json:"rows"`
	RowsUsed      int    `json:"rows_used" doc:"The number of the last row with text."`
	Cursor        Cursor `json:"cursor" doc:"Counted from 1."`
	CursorLine    string `json:"cursor_line" doc:"The text that leads up to the cursor."`
	ScrolledRows  int    `json:"scrolled_rows" doc:"Rows that left the screen and were not yet returned."`
	UnreadChars   int    `json:"unread_chars" doc:"The length of the text that a wait for a pattern would search."`
	BytesReceived int64  `json:"bytes_received" doc:"Not counting telnet commands."`
}

// Status says whether the session is still connected.
func (s *Session) Status() Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.status()
}

func (s *Session) status() Status {
	status := Status{Connected: s.ending == "", SessionID: s.id, Board: s.board}
	if !status.Connected {
		status.Message = "The session ended: " + s.ending + "."
	}
	return status
}

func (s *Session) view() View {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.notePrompt()
	scrolled, dropped := s.screen.TakeScrolled()
	// They are masked as one, since a password may straddle the two.
	text := []rune(s.typing.mask(scrolled + s.screen.Text()))
	top := utf8.RuneCountInString(scrolled)
	return View{
		Status:      s.status(),
		ScrolledOff: strings.Trim(string(text[:top]), "\n"),
		RowsDropped: dropped,
		Screen:      string(text[top:]),
		Cursor:      s.cursor(),
	}
}

func (s *Session) cursor() Cursor {
	at := s.screen.Cursor()
	return Cursor{Row: at.Row + 1, Column: at.Column + 1}
}

// Game returns what the screens have shown of the game, and the agent's goal.
func (s *Session) Game() (state game.State, goal string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.game.State(), s.typing.mask(s.goal)
}

// Prompts returns the prompts seen so far, the commonest first.
func (s *Session) Prompts() []PromptCount {
	s.mu.Lock()
	defer s.mu.Unlock()
	counts := s.prompts.list(s.place())
	for i := range counts {
		counts[i].Prompt = s.typing.mask(counts[i].Prompt)
	}
	return counts
}

// Buffer returns the state of the screen.
func (s *Session) Buffer() Buffer {
	s.mu.Lock()
	defer s.mu.Unlock()
	buffer := Buffer{
		Columns:       screen.Columns,
		Rows:          screen.Rows,
		Cursor:        s.cursor(),
		CursorLine:    s.typing.mask(s.screen.Prompt()),
		ScrolledRows:  s.screen.Scrolled(),
		UnreadChars:   s.screen.Transcript().UnreadLength(),
		BytesReceived: s.received,
	}
	if text := s.screen.Text(); text != "" {
		buffer.RowsUsed = strings.Count(text, "\n") + 1
	}
	return buffer
}
