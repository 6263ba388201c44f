package telnet

import (
	"bytes"
	"encoding/binary"
	"slices"
)

const (
	optionBinary          = 0  // RFC 856
	optionEcho            = 1  // RFC 857
	optionSuppressGoAhead = 3  // RFC 858
	optionTerminalType    = 24 // RFC 1091
	optionWindowSize      = 31 // RFC 1073
	optionCharset         = 42 // RFC 2066

	terminalTypeIs   = 0
	terminalTypeSend = 1

	charsetRequest  = 1
	charsetAccepted = 2
	charsetRejected = 3
)

// maxAnswers is how often one option is answered between two sends. It ends
// the loop with a server that replies to every answer by asking again.
const maxAnswers = 8

type option struct {
	local, remote bool
	answers       int
}

// ServerEchoes reports whether the server has taken over echoing.
func (c *Client) ServerEchoes() bool { return c.options[optionEcho].remote }

// negotiate answers a request only if it asks for a change, as RFC 854 demands.
func (c *Client) negotiate(verb, code byte) []byte {
	bothWays := code == optionBinary || code == optionSuppressGoAhead || code == optionCharset
	enabled, yes, no := &c.options[code].remote, byte(do), byte(dont)
	supported := bothWays || code == optionEcho
	if verb == do || verb == dont {
		enabled, yes, no = &c.options[code].local, will, wont
		supported = bothWays || code == optionTerminalType || code == optionWindowSize
	}

	wanted := verb == will || verb == do
	if wanted == *enabled || !c.mayAnswer(code) {
		return nil
	}
	*enabled = wanted && supported
	switch {
	case !*enabled:
		return []byte{iac, no, code}
	case code == optionWindowSize:
		size := binary.BigEndian.AppendUint16(nil, c.terminal.Columns)
		size = binary.BigEndian.AppendUint16(size, c.terminal.Rows)
		return append([]byte{iac, yes, code}, subnegotiation(code, size)...)
	default:
		return []byte{iac, yes, code}
	}
}

func (c *Client) subnegotiate(request []byte) []byte {
	if len(request) < 2 {
		return nil
	}
	code, verb := request[0], request[1]
	agreed := c.options[code].local || c.options[code].remote
	switch {
	case agreed && code == optionTerminalType && verb == terminalTypeSend && c.mayAnswer(code):
		return subnegotiation(code, append([]byte{terminalTypeIs}, c.terminal.Type...))
	case agreed && code == optionCharset && verb == charsetRequest && c.mayAnswer(code):
		return subnegotiation(code, c.chooseCharset(request[2:]))
	}
	return nil
}

// chooseCharset takes names that each follow a separator of the server's choice.
func (c *Client) chooseCharset(offer []byte) []byte {
	for name := range bytes.SplitSeq(offer, offer[:min(len(offer), 1)]) {
		if slices.Contains(c.terminal.Charset, string(bytes.ToUpper(name))) {
			return append([]byte{charsetAccepted}, name...)
		}
	}
	return []byte{charsetRejected}
}

func (c *Client) mayAnswer(code byte) bool {
	if c.options[code].answers == maxAnswers {
		return false
	}
	c.options[code].answers++
	return true
}

func subnegotiation(code byte, body []byte) []byte {
	return slices.Concat([]byte{iac, sb, code}, escape(body), []byte{iac, se})
}
