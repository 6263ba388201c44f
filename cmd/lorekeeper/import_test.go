package main

import (
	"bytes"
	"os"
	"path/filepath"

	"github.com/alecthomas/kong"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/lorekeeper/lorekeeper/server/lore/store"
)

var _ = Describe("import", func() {
	It("prints counts, keeps the books when a later import fails, and names those that one replaces", func(ctx SpecContext) {
		source, data := GinkgoT().TempDir(), GinkgoT().TempDir()
		write := func(name, text string) {
			Expect(os.WriteFile(filepath.Join(source, name), []byte(text), 0o600)).To(Succeed())
		}
		var out bytes.Buffer
		run := func() error {
			command := &kong.Context{Kong: &kong.Kong{Stdout: &out, Stderr: &out}}
			return (&importCommand{Source: source}).Run(ctx, command, dataDir(data))
		}
		write("Document.json", `[{"model": "api_v2.document", "pk": "a\u001b[2J", "fields": {"name": "Brew"}}]`)
		write("Feat.json", `[{"model": "api_v2.feat", "pk": "f", "fields": {"name": "Tidy", "document": "a\u001b[2J"}}]`)
		Expect(run()).To(Succeed())
		Expect(out.String()).To(MatchRegexp(`a\\x1b\[2J +0 +0 +0 +1 +0\n`))
		imported, err := os.ReadFile(filepath.Join(data, store.FileName))
		Expect(err).NotTo(HaveOccurred())

		write("Spell.json", `[{`)
		Expect(run()).To(MatchError(HavePrefix(`nothing was imported: "Spell.json": line 1`)))
		Expect(os.ReadFile(filepath.Join(data, store.FileName))).To(Equal(imported))

		write("Document.json", `[{"model": "api_v2.document", "pk": "b", "fields": {"name": "Stew"}}]`)
		write("Feat.json", `[{"model": "api_v2.feat", "pk": "f", "fields": {"name": "Tidy", "document": "b"}}]`)
		write("Spell.json", `[]`)
		Expect(run()).To(Succeed())
		Expect(out.String()).To(ContainSubstring(`"a\x1b[2J" is no longer loaded`))
	})
})
