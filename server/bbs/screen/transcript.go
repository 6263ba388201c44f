package screen

// MaxUnread is how many characters a transcript keeps.
const MaxUnread = 64 << 10

// maxLine is where a line that never ends is broken.
const maxLine = 4 << 10

// Transcript is the board's text as a stream of lines, free of escape
// sequences and of the screen's wrapping. The screen shows old and new text
// alike; the transcript knows which is still unread.
type Transcript struct {
	onLine func(string)
	line   []byte
	number int
	unread []byte
}

// Unread returns the text that has not been skipped.
func (t *Transcript) Unread() string {
	text := []rune(decode(t.unread))
	for i, b := range t.unread {
		if b == '\n' {
			text[i] = '\n'
		}
	}
	return string(text)
}

// UnreadLength returns the number of characters in Unread.
func (t *Transcript) UnreadLength() int { return len(t.unread) }

// Skip marks the first n unread characters as read.
func (t *Transcript) Skip(n int) { t.unread = t.unread[n:] }

// LineNumber returns how many lines have ended.
func (t *Transcript) LineNumber() int { return t.number }

// Break ends the open line, unless it is empty.
func (t *Transcript) Break() {
	if len(t.line) > 0 {
		t.endLine()
	}
}

func (t *Transcript) openLine() string { return decode(t.line) }

func (t *Transcript) add(b byte) {
	if len(t.line) == maxLine {
		t.endLine()
	}
	t.line = append(t.line, b)
	t.addUnread(b)
}

func (t *Transcript) erase() {
	if len(t.line) > 0 {
		t.line = t.line[:len(t.line)-1]
		t.unread = t.unread[:max(len(t.unread)-1, 0)]
	}
}

func (t *Transcript) endLine() {
	t.onLine(t.openLine())
	t.line = t.line[:0]
	t.number++
	t.addUnread('\n')
}

func (t *Transcript) addUnread(b byte) {
	if len(t.unread) == MaxUnread {
		t.Skip(1)
	}
	t.unread = append(t.unread, b)
}
