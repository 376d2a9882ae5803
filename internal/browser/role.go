package browser

import (
	"cmp"
	"slices"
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

// Label is String with "other" for NoRole, as charts and metrics have it.
func (r Role) Label() string { return cmp.Or(r.String(), "other") }

// ParseRole is the reverse of String. A name that it does not know is NoRole.
func ParseRole(name string) Role { return Role(max(slices.Index(roleNames[:], name), 0)) }

// ProvesBrowser reports whether only a browser starts a child of this role.
func (r Role) ProvesBrowser() bool {
	return r == Zygote || r == Renderer || r == Extension || r == GPU || r == Utility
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
