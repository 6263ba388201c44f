package telnet_test

import (
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lorekeeper/lorekeeper/server/bbs/telnet"
)

const (
	iac, sb, se           = "\xff", "\xff\xfa", "\xff\xf0"
	will, wont, do, dont  = "\xff\xfb", "\xff\xfc", "\xff\xfd", "\xff\xfe"
	binary, echo, goAhead = "\x00", "\x01", "\x03"
	terminal, window      = "\x18", "\x1f"
	charset, unknown      = "\x2a", "\x56"
)

func newClient() *telnet.Client {
	return telnet.NewClient(telnet.Terminal{Type: "ANSI", Columns: 80, Rows: 25, Charset: []string{"CP437"}})
}

func receive(c *telnet.Client, wire string, size int) (data, reply string) {
	var allData, allReplies []byte
	for chunk := range slices.Chunk([]byte(wire), size) {
		d, r := c.Receive(chunk)
		allData, allReplies = append(allData, d...), append(allReplies, r...)
	}
	return string(allData), string(allReplies)
}

var _ = Describe("Client", func() {
	DescribeTable("receives, however the bytes are split",
		func(wire, wantData, wantReply string) {
			for _, size := range []int{1, 2, 3, len(wire)} {
				data, reply := receive(newClient(), wire, size)
				Expect(data).To(Equal(wantData))
				Expect(reply).To(Equal(wantReply))
			}
		},
		Entry("an escaped IAC", "a"+iac+iac+"b", "a\xffb", ""),
		Entry("CR NUL", "a\r\x00b\r\n", "a\rb\r\n", ""),
		Entry("CR NUL in binary", will+binary+"\r\x00", "\r\x00", do+binary),
		Entry("go-ahead and no-op", "a\xff\xf9b\xff\xf1", "ab", ""),
		Entry("offers", will+echo+will+goAhead, "", do+echo+do+goAhead),
		Entry("requests", do+binary+do+goAhead, "", will+binary+will+goAhead),
		Entry("a request to echo", do+echo, "", wont+echo),
		Entry("an unknown option", will+unknown+do+unknown, "", dont+unknown+wont+unknown),
		Entry("option 255", do+iac+"a", "a", wont+iac),
		Entry("a repeated offer", will+echo+will+echo, "", do+echo),
		Entry("a refusal of what is off", wont+echo+dont+window, "", ""),
		Entry("a withdrawal", will+echo+wont+echo+wont+echo, "", do+echo+dont+echo),
		Entry("the window size", do+window, "", will+window+sb+window+"\x00\x50\x00\x19"+se),
		Entry("the terminal type", do+terminal+sb+terminal+"\x01"+se, "", will+terminal+sb+terminal+"\x00ANSI"+se),
		Entry("the terminal type, not agreed", sb+terminal+"\x01"+se, "", ""),
		Entry("its character set among others", will+charset+sb+charset+"\x01;UTF-8;cp437"+se, "", do+charset+sb+charset+"\x02cp437"+se),
		Entry("only other character sets", do+charset+sb+charset+"\x01 UTF-8"+se, "", will+charset+sb+charset+"\x03"+se),
		Entry("no character sets", do+charset+sb+charset+"\x01"+se, "", will+charset+sb+charset+"\x03"+se),
		Entry("IAC and SE inside a subnegotiation", sb+unknown+iac+iac+"\xf0x"+se+"a", "a", ""),
		Entry("an oversized subnegotiation", sb+unknown+strings.Repeat("x", 100_000)+se+"a", "a", ""),
		Entry("a subnegotiation with no end", sb+unknown+"x"+will+echo+"a", "a", do+echo),
	)

	DescribeTable("stops answering a server that asks for ever, until keys are sent",
		func(round string) {
			client := newClient()
			_, reply := receive(client, strings.Repeat(round, 1000), 64)
			Expect(len(reply)).To(BeNumerically("<", 100))
			client.Send([]byte("a"))
			_, reply = receive(client, round, 64)
			Expect(reply).NotTo(BeEmpty())
		},
		Entry("a refused option", do+unknown),
		Entry("an option switched on and off", will+echo+wont+echo),
		Entry("the terminal type", do+terminal+sb+terminal+"\x01"+se),
	)

	DescribeTable("sends",
		func(negotiation, keys, want string) {
			client := newClient()
			client.Receive([]byte(negotiation))
			Expect(string(client.Send([]byte(keys)))).To(Equal(want))
		},
		Entry("Enter as CR LF", "", "a\r", "a\r\n"),
		Entry("Enter as CR LF to a server that takes lines in binary", do+binary+will+echo, "a\r", "a\r\n"),
		Entry("Enter as CR to a server that takes keys in binary", do+binary+will+echo+will+goAhead, "a\r", "a\r"),
		Entry("IAC twice", "", "\xff\xf4", "\xff\xff\xf4"),
	)

	It("doubles an IAC in the window size", func() {
		_, reply := telnet.NewClient(telnet.Terminal{Columns: 255, Rows: 1}).Receive([]byte(do + window))
		Expect(string(reply)).To(Equal(will + window + sb + window + "\x00\xff\xff\x00\x01" + se))
	})
})

func FuzzReceive(f *testing.F) {
	f.Add("a\r\x00"+iac+iac+do+window+do+terminal+sb+terminal+"\x01"+se+will+binary, uint8(2))
	f.Fuzz(func(t *testing.T, wire string, size uint8) {
		g := NewWithT(t)
		data, reply := receive(newClient(), wire, len(wire)+1)
		splitData, splitReply := receive(newClient(), wire, int(size)+1)
		g.Expect(splitData).To(Equal(data))
		g.Expect(splitReply).To(Equal(reply))

		leaked, _ := newClient().Receive([]byte(reply))
		g.Expect(leaked).To(BeEmpty(), "a reply is made of whole commands")

		sender := newClient()
		sender.Receive([]byte(do + binary + will + echo + will + goAhead))
		sent, _ := receive(newClient(), will+binary+string(sender.Send([]byte(wire))), int(size)+1)
		g.Expect(sent).To(Equal(wire), "in binary, any bytes survive the trip")
	})
}
