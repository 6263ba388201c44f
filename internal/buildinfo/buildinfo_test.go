package buildinfo

import (
	"os"
	"path/filepath"
	"runtime/debug"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestBuildInfo(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "buildinfo")
}

var _ = Describe("The version", func() {
	importing := func(replacement *debug.Module) *debug.BuildInfo {
		return &debug.BuildInfo{
			Main: debug.Module{Path: "example.com/orders", Version: "v9.0.0"},
			Deps: []*debug.Module{{Path: "example.com/other", Version: "v8.0.0"}, {Path: module, Version: "v1.2.0", Replace: replacement}},
		}
	}

	DescribeTable("that Go stamped",
		func(info *debug.BuildInfo, want string) { Expect(stamped(info)).To(Equal(want)) },
		Entry("is the program's", &debug.BuildInfo{Main: debug.Module{Path: module, Version: "v1.2.0+dirty"}}, "v1.2.0+dirty"),
		Entry("is the library's, not its importer's", importing(nil), "v1.2.0"),
		Entry("is a fork's", importing(&debug.Module{Path: "example.com/fork", Version: "v1.2.1"}), "v1.2.1"),
		Entry("is none for a folder", importing(&debug.Module{Path: "../lorekeeper", Version: "(devel)"}), ""),
		Entry("is none without version control", &debug.BuildInfo{Main: debug.Module{Path: module, Version: "(devel)"}}, ""),
		Entry("is none without build information", nil, ""),
	)

	It("is looked up under this module's path", func() {
		info, _ := debug.ReadBuildInfo()
		Expect(info.Main.Path).To(Equal(module))
	})

	It("tells unstamped executables apart by content alone", func() {
		of := func(content string) string {
			path := filepath.Join(GinkgoT().TempDir(), "program")
			Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
			return unstamped(path)
		}
		Expect(of("one")).To(And(MatchRegexp(`^devel\+[0-9a-f]{8}$`), Equal(of("one")), Not(Equal(of("two")))))
	})

	It("is plain devel when the executable cannot be read", func() {
		Expect(unstamped("")).To(Equal("devel"))
		Expect(unstamped(GinkgoT().TempDir())).To(Equal("devel"))
	})
})
