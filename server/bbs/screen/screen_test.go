package screen_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lorekeeper/lorekeeper/server/bbs/screen"
)

func draw(output string, size int) (s *screen.Screen, reply string) {
	s = screen.New(func(string) {})
	for chunk := range slices.Chunk([]byte(output), size) {
		reply += string(s.Write(chunk))
	}
	return s, reply
}

var fullRow = strings.Repeat("x", screen.Columns)

var _ = Describe("Screen", func() {
	DescribeTable("draws",
		func(output, want string) {
			for _, size := range []int{1, len(output)} {
				s, _ := draw(output, size)
				Expect(s.Text()).To(Equal(want))
			}
		},
		Entry("colours as nothing", "\x1b[1;31ma\x1b[0mb", "ab"),
		Entry("code page 437", "\xc9\xcd\xbb\xb0\x9b\x90\x82\xff\x03\x10", "╔═╗░¢Éé ♥►"),
		Entry("no bell, NUL or flow control", "a\a\x00\x11\x13\x7fb", "ab"),
		Entry("no title", "\x1b]0;ti\x82tle\aa", "a"),
		Entry("a bare LF", "a\nb", "a\nb"),
		Entry("over a line", "abc\rX\bY\tZ", "Ybc     Z"),
		Entry("a full row and its line end as one row", fullRow+"\r\na", fullRow+"\na"),
		Entry("a wrapped line", fullRow+"a", fullRow+"\na"),
		Entry("with wrapping off", "\x1b[?7l"+fullRow+"ab", fullRow[1:]+"b"),
		Entry("at a position", "\x1b[2;3Ha\x1b[Hb\x1b[;4fc", "b  c\n  a"),
		Entry("after moves", "\x1b[2B\x1b[3Ca\x1b[A\x1b[2Db\x1b[0Cc", "\n  b c\n   a"),
		Entry("at the saved cursor", "a\x1b[s\x1b[2;1Hb\x1b[uc", "ac\nb"),
		Entry("from the top after a clear", "a\r\nb\x1b[2Jc", "c"),
		Entry("from the top after a form feed", "a\r\nb\fc", "c"),
		Entry("erased to the end", "abc\r\nd\x1b[1;2H\x1b[J", "a"),
		Entry("erased from the start", "a\r\nbcd\x1b[2D\x1b[1J", "\n  d"),
		Entry("erased cells", "abcd\x1b[1G\x1b[2X", "  cd"),
		Entry("inserted and deleted cells", "abcd\r\x1b[P\x1b[2@", "  bcd"),
		Entry("inserted and deleted rows", "a\r\nb\x1b[H\x1b[M\x1b[2L", "\n\nb"),
		Entry("a repeat", "a\x1b[3b", "aaaa"),
		Entry("within a scrolling region", "top\x1b[2;3r\x1b[2Ha\r\nb\r\nc", "top\nb\nc"),
		Entry("a reverse scroll", "a\r\x1bMb", "b\na"),
		Entry("with a region taller than the screen", "\x1b[1;50ra\r\nb\x1b[S", "b"),
		Entry("with absurd counts", "a\x1b[99999999999999999999L\x1b[2000000000S\rb", "b"),
	)

	DescribeTable("answers",
		func(output, want string) {
			_, reply := draw(output, 1)
			Expect(reply).To(Equal(want))
		},
		Entry("each cursor query where it was asked", "ab\x1b[6n\r\n\x1b[6n", "\x1b[1;3R\x1b[2;1R"),
		Entry("a probe for the size", "\x1b[255B\x1b[255C\x1b[6n", "\x1b[25;80R"),
		Entry("a status query", "\x1b[5n", "\x1b[0n"),
		Entry("a device query", "\x1b[c", "\x1b[?1;0c"),
	)

	DescribeTable("transcribes",
		func(output, text, prompt string) {
			s, _ := draw(output, 1)
			Expect(s.Transcript().Unread()).To(Equal(text))
			Expect(s.Prompt()).To(Equal(prompt))
		},
		Entry("lines", "a\r\n\x1b[32mb: ", "a\nb: ", "b:"),
		Entry("a wrapped line as one", fullRow+"a", fullRow+"a", fullRow+"a"),
		Entry("skipped cells as spaces", "a\x1b[2Cb", "a  b", "a  b"),
		Entry("a jump as a line end", "a\x1b[5;5Hb", "a\nb", "b"),
		Entry("without what was rubbed out", "abc\b \bd", "abd", "abd"),
		Entry("a form, with the cursor in its first field", "Name:\r\nCity:\x1b[1;7H", "Name:\nCity:", "Name:"),
	)

	It("keeps the latest rows that scroll off, and counts the rest", func() {
		var output strings.Builder
		for i := 1; i <= 300; i++ {
			fmt.Fprintf(&output, "\r\n%d", i)
		}
		s, _ := draw(output.String(), 100)
		text, dropped := s.TakeScrolled()
		Expect(s.Text()).To(HavePrefix("276\n"))
		Expect(text).To(And(HavePrefix("76\n"), HaveSuffix("\n275\n")))
		Expect(dropped).To(Equal(76))
		Expect(s.Scrolled()).To(BeZero())
	})

	It("keeps only the end of a flood", func() {
		s, _ := draw(strings.Repeat("x", 3*screen.MaxUnread)+"end", 4096)
		Expect(s.Transcript().Unread()).To(And(HaveLen(screen.MaxUnread), HaveSuffix("end")))
	})
})

func FuzzWrite(f *testing.F) {
	f.Add("\x1b[2;9r\x1b[5;79Ha\xb0\bbc\x1b[3L\x1b[6n\x1b[s\x1b[9S\x1b[u\x1bM\x1b[1K\x1b]0;t\a\n", uint8(0))
	f.Fuzz(func(t *testing.T, output string, size uint8) {
		g := NewWithT(t)
		whole, reply := draw(output, len(output)+1)
		split, splitReply := draw(output, int(size)+1)
		g.Expect(split.Text()).To(Equal(whole.Text()))
		g.Expect(split.Prompt()).To(Equal(whole.Prompt()))
		g.Expect(splitReply).To(Equal(reply))
		g.Expect(utf8.RuneCountInString(whole.Transcript().Unread())).To(Equal(whole.Transcript().UnreadLength()))
		for row := range strings.SplitSeq(whole.Text(), "\n") {
			g.Expect(strings.ContainsFunc(row, unicode.IsControl)).To(BeFalse())
		}
	})
}

func BenchmarkWrite(b *testing.B) {
	output := []byte(strings.Repeat("\x1b[1;32mA line of about the length that a board prints\x1b[0m\r\n", 100))
	s := screen.New(func(string) {})
	b.SetBytes(int64(len(output)))
	for b.Loop() {
		s.Write(output)
	}
}
