package browser

import (
	"path"
	"strings"
	"syscall"
)

// Role is what a process does for a browser.
type Role uint8

// The roles, in the order in which reports show them.
const (
	NoRole Role = iota
	Browser
	Renderer
	Extension
	GPU
	Utility
	Zygote
	Crashpad
	Helper
	Driver

	// Roles is the number of roles, NoRole included.
	Roles = int(iota)
)

var roleNames = [Roles]string{"", "browser", "renderer", "extension", "gpu", "utility", "zygote", "crashpad", "helper", "driver"}

// String returns the role's name in reports, which is empty for NoRole.
func (r Role) String() string { return roleNames[r] }

// ProvesBrowser reports whether only a browser starts a child of this role.
func (r Role) ProvesBrowser() bool {
	return r == Zygote || r == Renderer || r == Extension || r == GPU || r == Utility
}

// RoleOf returns the role that a process's own executable and flags show.
// Browser and Helper are never among them: those follow from lineage.
func RoleOf(executable string, command Command) Role {
	switch command.Type() {
	case "zygote":
		return Zygote
	case "renderer":
		if command.Has("extension-process") {
			return Extension
		}
		return Renderer
	case "gpu-process":
		return GPU
	case "utility":
		return Utility
	case "crashpad-handler":
		return Crashpad
	}
	switch name := path.Base(executable); {
	case strings.HasSuffix(name, "crashpad_handler"):
		return Crashpad
	case name == "chromedriver", name == "msedgedriver", name == "operadriver":
		return Driver
	}
	return NoRole
}

// IsCrash reports whether a browser's member that died of this signal crashed.
// Healthy members are ended with SIGTERM and SIGKILL.
func IsCrash(signal syscall.Signal) bool {
	switch signal {
	case syscall.SIGSEGV, syscall.SIGABRT, syscall.SIGBUS, syscall.SIGILL, syscall.SIGTRAP, syscall.SIGFPE, syscall.SIGSYS:
		return true
	}
	return false
}
