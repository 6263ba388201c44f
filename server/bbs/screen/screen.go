// Package screen is the 80x25 terminal that bulletin boards expect: code page
// 437 and ANSI escape sequences, with the habits of DOS terminals. It keeps
// text and drops colour.
package screen

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/ansi/parser"
	"golang.org/x/text/encoding/charmap"
)

// The size of the screen.
const (
	Columns = 80
	Rows    = 25
)

// MaxScrolled is how many rows are kept after they leave the screen.
const MaxScrolled = 200

// Position is a cell, counted from zero.
type Position struct{ Row, Column int }

// row holds code page 437 bytes. Zero is an empty cell.
type row [Columns]byte

// Screen is a terminal. It is not safe for concurrent use.
type Screen struct {
	parser *ansi.Parser
	rows   [Rows]row

	cursor, saved Position
	// wrapDue is set once the last column is filled: the cursor stays there
	// until another character needs a new row.
	wrapDue     bool
	noWrap      bool
	top, bottom int // the scrolling region, inclusive
	lastPrinted byte

	scrolled []row
	dropped  int
	reply    []byte

	transcript Transcript
	// textEnd is where the cursor would be had it not moved since the
	// transcript's last character.
	textEnd Position
}

// New returns a blank screen that calls onLine with each line of text as the
// board finishes it.
func New(onLine func(string)) *Screen {
	s := &Screen{parser: new(ansi.Parser), bottom: Rows - 1, transcript: Transcript{onLine: onLine}}
	s.parser.SetParamsSize(parser.MaxParamsSize)
	s.parser.SetDataSize(1) // titles and other strings are skipped
	s.parser.SetHandler(ansi.Handler{
		Print:     func(r rune) { s.print(byte(r)) },
		Execute:   s.control,
		HandleEsc: s.escape,
		HandleCsi: s.sequence,
	})
	return s
}

// Write draws the board's next bytes, split anywhere, and returns the answers
// to any queries among them.
func (s *Screen) Write(data []byte) (reply []byte) {
	for _, b := range data {
		switch {
		case b < 0x80:
			s.parser.Advance(b)
		case s.parser.State() == parser.GroundState:
			// The parser would take these for UTF-8 or for 8-bit controls.
			s.print(b)
		}
	}
	reply, s.reply = s.reply, nil
	return reply
}

// Text returns the rows, without trailing blanks or trailing empty rows.
func (s *Screen) Text() string { return strings.TrimRight(join(s.rows[:]), "\n") }

// Cursor returns the cursor's position.
func (s *Screen) Cursor() Position { return s.cursor }

// Transcript returns the text in the order in which it was printed.
func (s *Screen) Transcript() *Transcript { return &s.transcript }

// Prompt returns the text that leads up to the cursor.
func (s *Screen) Prompt() string {
	if s.cursor == s.textEnd {
		return strings.TrimSpace(s.transcript.openLine())
	}
	return strings.TrimSpace(decode(s.rows[s.cursor.Row][:s.cursor.Column]))
}

// Scrolled returns how many rows TakeScrolled would return.
func (s *Screen) Scrolled() int { return len(s.scrolled) }

// TakeScrolled returns the rows that were scrolled or cleared off the screen
// since the last call, each ended by a newline, and how many older ones did
// not fit in MaxScrolled.
func (s *Screen) TakeScrolled() (text string, dropped int) {
	text, dropped = join(s.scrolled), s.dropped
	s.scrolled, s.dropped = nil, 0
	return text, dropped
}

func join(rows []row) string {
	var text strings.Builder
	for i := range rows {
		text.WriteString(strings.TrimRight(decode(rows[i][:]), " "))
		text.WriteByte('\n')
	}
	return text.String()
}

// lowGlyphs are what a PC draws for the bytes below 32. A space stands for one
// that is a control, for the terminal or for the line.
const lowGlyphs = " ☺☻♥♦ ♠         ► ↕ ¶§▬↨↑↓  ∟↔▲▼"

func lowGlyph(b byte) rune { return []rune(lowGlyphs)[b] }

// decode returns one rune for each cell.
func decode(cells []byte) string {
	var text strings.Builder
	text.Grow(len(cells))
	for _, b := range cells {
		switch {
		case b == 0 || b == 0xFF:
			text.WriteByte(' ')
		case b < ' ':
			text.WriteRune(lowGlyph(b))
		default:
			text.WriteRune(charmap.CodePage437.DecodeByte(b))
		}
	}
	return text.String()
}
