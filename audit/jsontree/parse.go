package jsontree

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"
)

// Limits on one document. They bound the stack and the memory that a tree takes.
const (
	MaxDepth  = 1000
	MaxValues = 3_000_000
)

// ErrLimit is wrapped by the error for a document past MaxDepth or MaxValues.
var ErrLimit = errors.New("past the limit")

// SyntaxError says where a document stops being JSON. It quotes none of the document, which may be secret.
type SyntaxError struct {
	Line, Column int
	Truncated    bool
}

func (e *SyntaxError) Error() string {
	if e.Truncated {
		return fmt.Sprintf("the JSON ends early, at line %d", e.Line)
	}
	return fmt.Sprintf("invalid JSON at line %d, column %d", e.Line, e.Column)
}

// Parse reads one JSON document. The tree shares the text's memory.
func Parse(text string) (*Value, error) {
	p := parsers.Get().(*parser)
	defer p.release()
	p.source, p.values = text, 0
	// The decoder only reads a bytes.Buffer, and takes its bytes without a copy.
	p.decoder.Reset(bytes.NewBuffer(unsafe.Slice(unsafe.StringData(text), len(text))),
		jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	root, err := p.value(0)
	switch {
	case errors.Is(err, ErrLimit):
		return nil, err
	case err != nil:
		return nil, p.syntaxError(err)
	case strings.TrimLeft(text[p.decoder.InputOffset():], " \t\r\n") != "":
		return nil, p.syntaxError(nil)
	}
	return &root, nil
}

// MustParse is Parse for literals that are known to be JSON.
func MustParse(text string) *Value {
	value, err := Parse(text)
	if err != nil {
		panic(err)
	}
	return value
}

// UnmarshalJSON lets a Value be a field of a decoded struct.
func (v *Value) UnmarshalJSON(data []byte) error {
	parsed, err := Parse(string(data))
	if err == nil {
		*v = *parsed
	}
	return err
}

type parser struct {
	decoder jsontext.Decoder
	source  string
	values  int
	open    []Value // the children of the containers being read
	scratch []byte
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

func (p *parser) release() {
	const worthKeeping = 1 << 12
	if cap(p.open) > worthKeeping || cap(p.scratch) > 16*worthKeeping {
		return
	}
	clear(p.open)
	p.open, p.source = p.open[:0], ""
	p.decoder.Reset(strings.NewReader(""))
	parsers.Put(p)
}

func (p *parser) value(depth int) (Value, error) {
	if p.values++; p.values > MaxValues {
		return Value{}, fmt.Errorf("%w of %d JSON values", ErrLimit, MaxValues)
	}
	switch p.decoder.PeekKind() {
	case '{':
		return p.container(Object, '}', depth)
	case '[':
		return p.container(Array, ']', depth)
	}
	return p.scalar()
}

func (p *parser) scalar() (Value, error) {
	raw, err := p.decoder.ReadValue()
	if err != nil {
		return Value{}, err
	}
	end := int(p.decoder.InputOffset())
	text := p.source[end-len(raw) : end]
	switch text[0] {
	case '"':
		if strings.IndexByte(text, '\\') < 0 {
			return Value{kind: String, text: text[1 : len(text)-1]}, nil
		}
		// The one error left is a lone surrogate or bad UTF-8, which becomes U+FFFD.
		p.scratch, _ = jsontext.AppendUnquote(p.scratch[:0], raw)
		return Value{kind: String, text: string(p.scratch)}, nil
	case 'n':
		return Value{kind: Null, text: text}, nil
	case 't', 'f':
		return Value{kind: Bool, text: text}, nil
	}
	return Value{kind: Number, text: text}, nil
}

func (p *parser) container(kind Kind, closer jsontext.Kind, depth int) (Value, error) {
	if depth >= MaxDepth {
		return Value{}, fmt.Errorf("%w of %d levels of JSON nesting", ErrLimit, MaxDepth)
	}
	if _, err := p.decoder.ReadToken(); err != nil {
		return Value{}, err
	}
	start, first := p.decoder.InputOffset()-1, len(p.open)
	for p.decoder.PeekKind() != closer {
		var name Value
		var err error
		if kind == Object {
			if name, err = p.scalar(); err != nil {
				return Value{}, err
			}
		}
		kid, err := p.value(depth + 1)
		if err != nil {
			return Value{}, err
		}
		kid.key = name.text
		p.open = append(p.open, kid)
	}
	if _, err := p.decoder.ReadToken(); err != nil {
		return Value{}, err
	}
	return Value{kind: kind, text: p.source[start:p.decoder.InputOffset()], kids: p.take(first)}, nil
}

// take removes the children from first on.
func (p *parser) take(first int) []Value {
	kids := p.open[first:len(p.open):len(p.open)]
	if len(kids) > 1<<16 && len(kids) > first {
		// Handing over the stack spares a second copy of a huge container.
		p.open = append([]Value(nil), p.open[:first]...)
		return kids
	}
	p.open = p.open[:first]
	taken := append([]Value(nil), kids...)
	clear(kids)
	return taken
}

func (p *parser) syntaxError(cause error) error {
	offset := int(p.decoder.InputOffset())
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](cause); ok {
		offset = int(syntax.ByteOffset)
	}
	before := p.source[:min(offset, len(p.source))]
	return &SyntaxError{
		Line:      strings.Count(before, "\n") + 1,
		Column:    len(before) - strings.LastIndexByte(before, '\n'),
		Truncated: errors.Is(cause, io.ErrUnexpectedEOF) || errors.Is(cause, io.EOF),
	}
}
