// Package buildinfo tells which build of a program is running.
package buildinfo

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"sync"
)

const module = "github.com/lorekeeper/lorekeeper"

// release is set by the linker in release archives and in the GitHub Action.
var release string

// Version is the release, else the module version that Go stamped, else "devel" with a mark of the executable.
func Version() string { return version() }

var version = sync.OnceValue(func() string {
	info, _ := debug.ReadBuildInfo()
	if known := cmp.Or(release, stamped(info)); known != "" {
		return known
	}
	// A path that is not known opens no file, which unstamped allows for.
	executable, _ := os.Executable()
	return unstamped(executable)
})

// stamped is this module's version, or "". Used as a library, it is not the main module.
func stamped(info *debug.BuildInfo) string {
	if info == nil {
		return ""
	}
	for _, m := range append([]*debug.Module{&info.Main}, info.Deps...) {
		if built := cmp.Or(m.Replace, m); m.Path == module && built.Version != "(devel)" {
			return built.Version
		}
	}
	return ""
}

// unstamped tells apart builds made without version control. The head of an
// executable holds Go's build id, which covers all its sources.
func unstamped(executable string) string {
	file, err := os.Open(executable)
	if err != nil {
		return "devel"
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, 32<<10))
	if err != nil {
		return "devel"
	}
	return fmt.Sprintf("devel+%.4x", sha256.Sum256(head))
}
