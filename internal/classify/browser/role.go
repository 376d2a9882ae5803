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

var roleNames = [Roles]string{
	"", "browser", "renderer", "extension", "gpu", "utility", "zygote", "crashpad", "helper", "driver",
}

// String returns the role's name in reports, which is empty for NoRole.
func (r Role) String() string { return roleNames[r] }

// Label returns the role's name in charts and metrics, which is "other" for NoRole.
func (r Role) Label() string { return cmp.Or(r.String(), "other") }

// ParseRole is the reverse of String. An unknown name gives NoRole.
func ParseRole(name string) Role { return Role(max(slices.Index(roleNames[:], name), 0)) }

// ProvesBrowser reports whether only a browser starts a child of this role.
func (r Role) ProvesBrowser() bool {
	return r == Zygote || r == Renderer || r == Extension || r == GPU || r == Utility
}

// sandboxAbort is the exit code of a sandboxed child that aborts. As the init of a
// PID namespace it cannot die of its own signal, and exits with the negated number.
const sandboxAbort = 256 - int(syscall.SIGABRT)

// IsCrash reports whether a wait status means that the process crashed. The role may be NoRole.
// SIGTERM and SIGKILL do not count, since a browser ends its healthy children with them.
func IsCrash(status syscall.WaitStatus, role Role) bool {
	switch status.Signal() {
	case syscall.SIGSEGV, syscall.SIGABRT, syscall.SIGBUS, syscall.SIGILL,
		syscall.SIGTRAP, syscall.SIGFPE, syscall.SIGSYS:
		return true
	}
	return status.ExitStatus() == sandboxAbort && role.ProvesBrowser()
}
