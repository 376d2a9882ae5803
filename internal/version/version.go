// Package version names this build of brood.
package version

import "runtime/debug"

// stamped is set by the linker in release builds.
var stamped string

// String returns the release's version, else the one that Go recorded.
func String() string {
	if stamped != "" {
		return stamped
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
