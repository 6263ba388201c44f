// Package buildinfo tells which build of a program is running.
package buildinfo

import "runtime/debug"

// release is set by the linker in release archives.
var release string

// Version is the release, else the module version that Go stamped, else "devel".
func Version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
