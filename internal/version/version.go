// Package version reports the version of this build of brood.
package version

import "runtime/debug"

// stamped is set by the linker in release builds.
var stamped string

// String returns the release's version, or else the module version that Go recorded, or else "devel".
func String() string {
	if stamped != "" {
		return stamped
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
