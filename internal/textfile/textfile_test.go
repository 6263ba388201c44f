package textfile_test

import (
	"encoding/binary"
	"unicode/utf16"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/lorekeeper/lorekeeper/internal/property"
	"github.com/lorekeeper/lorekeeper/internal/textfile"
)

var _ = Describe("Decode", func() {
	It("gives the same text however it was saved", func() {
		property.Check(func(t *rapid.T) {
			text := rapid.String().Draw(t, "text")
			var little, big []byte
			for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
				little, big = binary.LittleEndian.AppendUint16(little, unit), binary.BigEndian.AppendUint16(big, unit)
			}
			for _, saved := range [][]byte{[]byte("\ufeff" + text), little, big} {
				NewWithT(t).Expect(textfile.Decode(saved)).To(BeEquivalentTo(text))
			}
		})
	})

	DescribeTable("leaves a file without a mark as it is",
		func(saved string) { Expect(textfile.Decode([]byte(saved))).To(BeEquivalentTo(saved)) },
		Entry("empty", ""), Entry("one byte", "a"), Entry("CRLF", "é\r\n"), Entry("Latin-1", "caf\xe9"),
	)
})
