package credential

import (
	"iter"
	"strings"
	"sync"
)

// Hidden stands in for a credential.
const Hidden = "[hidden]"

// Verdict is what a piece of text was taken for.
type Verdict uint8

// The verdicts, of which the zero value means that nothing was found.
const (
	Suspect Verdict = iota + 1 // worth masking, but not worth an alarm
	Sure
	Banned // the value, which may be empty, of a name that the caller bans
)

// Match is a credential in a text, at text[Start:End].
type Match struct {
	Start, End int
	Verdict    Verdict
	Name       string // the key, flag or element that it is the value of, if any
	Shape      string // what it was recognised as, if not by its name
}

// Find yields the credentials in free text, in the order of what introduces them. Only a Suspect
// can overlap a later match. If banned is not nil, the values of the names that it accepts are yielded too.
func Find(text string, banned func(name string) bool) iter.Seq[Match] {
	return func(yield func(Match) bool) {
		f := finder{text: text, banned: banned}
		for match := f.next(); match.Verdict != 0 && yield(match); {
			match = f.next()
		}
	}
}

// Mask returns the text with each credential in it, sure or suspect, replaced by Hidden.
func Mask(text string) string {
	var masked strings.Builder
	done := 0
	for match := range Find(text, nil) {
		if match.Start >= done {
			masked.WriteString(text[done:match.Start])
			masked.WriteString(Hidden)
		}
		done = max(done, match.End)
	}
	if done == 0 {
		return text
	}
	return masked.String() + text[done:]
}

// finder goes through a text once and stops only at a mark or at a long word.
type finder struct {
	text       string
	banned     func(name string) bool
	position   int
	read       int    // bytes read ahead for values
	label      int    // where the value of the last `name` or `key` begins
	statements [2]int // see nextStatement
}

const (
	inWord = 1 << iota
	isMark

	longWord = 16
)

var classes = sync.OnceValue(func() *[256]uint8 {
	var table [256]uint8
	for c := range byte(128) {
		if isName(c) || oneOf(c, "+/~") {
			table[c] |= inWord
		}
		if oneOf(c, `:=>-@\'"`) {
			table[c] |= isMark
		}
	}
	return &table
})

func (f *finder) next() Match {
	table := classes()
	for {
		statement := f.nextStatement()
		i, run := advance(table, f.text[:statement], f.position)
		var match Match
		switch {
		case i >= statement && statement < len(f.text):
			f.position = statement
			match = f.statement(statement)
		case i >= len(f.text):
			return Match{}
		case run == longWord:
			f.position = skip(f.text, i, func(c byte) bool { return table[c]&inWord != 0 })
			match = f.word(i+1-run, f.position)
		default:
			f.position = i + 1
			match = f.mark(i)
		}
		if match.Verdict >= Sure {
			f.position = max(f.position, match.End)
		}
		if match.Verdict != 0 {
			return match
		}
	}
}

// advance returns the index of the next mark, or of the byte that makes a word long, and the word's length so far.
// It counts without branching, which is most of the speed on prose.
func advance(table *[256]uint8, text string, i int) (index, run int) {
	for ; i < len(text); i++ {
		class := table[text[i]]
		run = (run + 1) & -int(class&inWord)
		if run == longWord || class&isMark != 0 && run <= 1 {
			break
		}
	}
	return i, run
}

func (f *finder) mark(i int) Match {
	switch c := f.text[i]; {
	case c == '\\':
		if oneOf(at(f.text, i+1), "nrt") {
			f.position++ // the letter of an escaped line break begins no word
		}
		return Match{}
	case c == '-' && strings.HasPrefix(f.text[i:], pemOpening):
		match, _ := privateKey(f.text, i)
		return match
	case c == '-':
		return f.flag(i)
	case isQuote(c):
		return f.quoted(i)
	case c == '>':
		return f.element(i)
	case c == '@':
		return f.driverLogin(i)
	case c == ':' && (strings.HasPrefix(f.text[i:], "://") || strings.HasPrefix(f.text[i:], `:\/\/`)):
		return f.userinfo(i)
	}
	return f.assignment(i)
}

// ahead returns the text as far as a value that begins at i may be read. Values that hold
// further names are read again for each, so once that has cost too much they are cut short.
func (f *finder) ahead(i int) string {
	if f.read > 4*len(f.text) {
		return f.text[:min(len(f.text), i+64)]
	}
	return f.text
}
