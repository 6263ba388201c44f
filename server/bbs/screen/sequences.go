package screen

import (
	"fmt"

	"github.com/charmbracelet/x/ansi"
)

const (
	tabWidth     = 8
	modeAutoWrap = 7
)

func (s *Screen) control(b byte) {
	switch b {
	case ansi.CR:
		s.moveTo(s.cursor.Row, 0)
	case ansi.LF, ansi.VT:
		s.newLine()
	case ansi.FF:
		s.clearAll()
	case ansi.BS:
		s.backspace()
	case ansi.HT:
		s.moveTo(s.cursor.Row, (s.cursor.Column/tabWidth+1)*tabWidth)
	default:
		if b < ' ' && lowGlyph(b) != ' ' {
			s.print(b)
		}
	}
}

func (s *Screen) escape(command ansi.Cmd) {
	switch command {
	case '7':
		s.saved = s.cursor
	case '8':
		s.moveTo(s.saved.Row, s.saved.Column)
	case 'D':
		s.down()
	case 'E':
		s.newLine()
	case 'M':
		s.up()
	case 'c':
		s.top, s.bottom, s.noWrap = 0, Rows-1, false
		s.clearAll()
	}
}

// sequence carries out a control sequence. Those not listed, colours among
// them, do not change the text.
func (s *Screen) sequence(command ansi.Cmd, params ansi.Params) {
	first, _, _ := params.Param(0, 0)
	second, _, _ := params.Param(1, 0)
	n := min(max(first, 1), Columns) // no count means more than a row's length
	at := s.cursor
	restOfRow := s.rows[at.Row][at.Column:]

	switch int(command) {
	case 'A':
		s.moveTo(at.Row-n, at.Column)
	case 'B', 'e':
		s.moveTo(at.Row+n, at.Column)
	case 'C', 'a':
		s.moveTo(at.Row, at.Column+n)
	case 'D':
		s.moveTo(at.Row, at.Column-n)
	case 'E':
		s.moveTo(at.Row+n, 0)
	case 'F':
		s.moveTo(at.Row-n, 0)
	case 'G', '`':
		s.moveTo(at.Row, n-1)
	case 'd':
		s.moveTo(n-1, at.Column)
	case 'H', 'f':
		s.moveTo(n-1, second-1)
	case 's':
		s.escape('7')
	case 'u':
		s.escape('8')
	case 'J':
		s.eraseInScreen(first)
	case 'K':
		s.eraseInRow(first)
	case 'X':
		clear(restOfRow[:min(n, len(restOfRow))])
	case '@':
		insert(restOfRow, n)
	case 'P':
		remove(restOfRow, n)
	case 'L':
		insert(s.region(at.Row), n)
	case 'M':
		remove(s.region(at.Row), n)
	case 'S':
		s.scrollUp(n)
	case 'T':
		insert(s.region(s.top), n)
	case 'b':
		for range n {
			s.print(s.lastPrinted)
		}
	case 'r':
		s.setRegion(n, second)
	case ansi.Command('?', 0, 'h'), ansi.Command('?', 0, 'l'):
		if first == modeAutoWrap {
			s.noWrap = command.Final() == 'l'
		}
	case 'n':
		s.report(first)
	case 'c':
		s.reply = append(s.reply, "\x1b[?1;0c"...) // a VT100 with no options
	}
}

// setRegion takes rows counted from one; a last row of zero is the screen's.
func (s *Screen) setRegion(first, last int) {
	if last == 0 || last > Rows {
		last = Rows
	}
	if first < last {
		s.top, s.bottom = first-1, last-1
		s.moveTo(0, 0)
	}
}

func (s *Screen) report(query int) {
	switch query {
	case 5: // status
		s.reply = append(s.reply, "\x1b[0n"...)
	case 6: // cursor
		s.reply = fmt.Appendf(s.reply, "\x1b[%d;%dR", s.cursor.Row+1, s.cursor.Column+1)
	case 255: // size, in the dialect of DOS terminals
		s.reply = fmt.Appendf(s.reply, "\x1b[%d;%dR", Rows, Columns)
	}
}
