// Package telnet is the client's half of the telnet protocol (RFC 854), as a
// state machine that does no I/O and whose memory does not depend on its input.
package telnet

import "bytes"

// Commands. Each follows an iac byte.
const (
	se   = 240
	sb   = 250
	will = 251
	wont = 252
	do   = 253
	dont = 254
	iac  = 255
)

const maxRequest = 1024

type state uint8

const (
	inData state = iota
	afterCR
	afterIAC
	afterVerb
	inSubnegotiation
	afterSubnegotiationIAC
)

// Terminal is what the client says about itself when asked.
type Terminal struct {
	Type          string
	Columns, Rows uint16
	// Charset lists, in capitals, the names of the one character set that it speaks.
	Charset []string
}

// Client separates a server's data from its commands, and answers the
// commands. It never opens a negotiation, so a server that speaks plain TCP
// is sent nothing but keys.
type Client struct {
	terminal Terminal
	options  [256]option

	state state
	verb  byte
	// request is a subnegotiation, up to maxRequest; the rest is dropped as it arrives.
	request []byte
}

// NewClient returns a client with every option off.
func NewClient(terminal Terminal) *Client {
	return &Client{terminal: terminal}
}

// Receive takes the next bytes from the server, split anywhere, and returns
// the data among them and the bytes to send back.
func (c *Client) Receive(in []byte) (data, reply []byte) {
	data = make([]byte, 0, len(in))
	for _, b := range in {
		switch c.state {
		case inData, afterCR:
			if c.isData(b) {
				data = append(data, b)
			}
		case afterIAC:
			if b == iac {
				data = append(data, iac)
			}
			c.command(b)
		case afterVerb:
			reply = append(reply, c.negotiate(c.verb, b)...)
			c.state = inData
		case inSubnegotiation:
			if b == iac {
				c.state = afterSubnegotiationIAC
			} else {
				c.collect(b)
			}
		case afterSubnegotiationIAC:
			if b == iac {
				c.collect(b)
				continue
			}
			if b == se {
				reply = append(reply, c.subnegotiate(c.request)...)
			}
			// Any other command means that the server forgot the end marker.
			c.command(b)
		}
	}
	return data, reply
}

func (c *Client) isData(b byte) bool {
	padding := c.state == afterCR && b == 0 && !c.options[optionBinary].remote
	switch b {
	case iac:
		c.state = afterIAC
		return false
	case '\r':
		c.state = afterCR
	default:
		c.state = inData
	}
	return !padding
}

func (c *Client) command(b byte) {
	switch b {
	case will, wont, do, dont:
		c.state, c.verb = afterVerb, b
	case sb:
		c.state, c.request = inSubnegotiation, c.request[:0]
	default:
		c.state = inData
	}
}

func (c *Client) collect(b byte) {
	c.state = inSubnegotiation
	if len(c.request) < maxRequest {
		c.request = append(c.request, b)
	}
}

// Send returns keys as they go on the wire. A CR is the Enter key. A server
// that takes single keys in binary would count CR LF as two, and gets the CR
// alone; one that takes lines needs the LF even in binary.
func (c *Client) Send(keys []byte) []byte {
	for i := range c.options {
		c.options[i].answers = 0
	}
	wire := escape(keys)
	takesKeys := c.ServerEchoes() && c.options[optionSuppressGoAhead].remote
	if takesKeys && c.options[optionBinary].local {
		return wire
	}
	return bytes.ReplaceAll(wire, []byte("\r"), []byte("\r\n"))
}

func escape(data []byte) []byte {
	return bytes.ReplaceAll(data, []byte{iac}, []byte{iac, iac})
}
