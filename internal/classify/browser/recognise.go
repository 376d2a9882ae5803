package browser

import (
	"slices"

	"github.com/brood/brood/internal/classify/program"
)

// Claim is the role that a process's own name and flags suggest. Only a single-process browser
// claims the role Browser. Other browsers are recognised by their children, in [IsBrowser].
type Claim struct {
	Family Family
	Role   Role
	// Proven is true if the claim holds even outside a recognised browser. Inside one, all claims
	// hold except Driver and Browser. For a driver, the caller sets Proven when it finds a browser
	// among the driver's descendants, or a listening port.
	Proven bool
}

// ClaimOf returns the claim of an invocation from [Parse]. For most processes it is the zero value.
func ClaimOf(i *program.Invocation) Claim {
	for f := range eachFamily {
		claim := f.traits().claim(i)
		if claim.Role == NoRole && slices.Contains(f.traits().drivers, i.File()) {
			claim.Role = Driver
		}
		if claim.Role != NoRole && !i.IsInterpreter() {
			claim.Family = f
			return claim
		}
	}
	return Claim{}
}

// IsTyped reports whether the claimed role is that of a typed child, such as a renderer.
func (c Claim) IsTyped() bool { return c.Role.ProvesBrowser() || c.Role == Helper }

// RoleOf returns the role of a process that is not a browser's main process.
func RoleOf(claim Claim, inBrowser bool) Role {
	switch {
	case claim.Proven && claim.Role != Browser, inBrowser && (claim.IsTyped() || claim.Role == Crashpad):
		return claim.Role
	case inBrowser:
		return Helper
	}
	return NoRole
}

// Child holds the facts about a process from which [IsBrowser] decides whether its parent is a browser.
type Child struct {
	*program.Program
	Claim Claim
	// Forked is the role that one of its own children claims, or NoRole.
	Forked Role
	// HasRelative reports whether another descendant of its parent claims a role in its family.
	HasRelative func(Role) bool
	// MayBeOrphan is true if its parent may have adopted it, as init does, and not started it.
	MayBeOrphan bool
	// ParentIsFromZygote is true if a zygote has started its parent. Such a parent has no type while it writes
	// its title, and Firefox's then already has a child with the zygote's arguments.
	ParentIsFromZygote bool
}

// IsBrowser reports whether a child shows that its parent is a browser of the
// child's family. The child must claim a role that only a browser starts, and each
// family requires further evidence of its own.
func IsBrowser(parent *program.Program, child Child) bool {
	return child.Claim.Role.ProvesBrowser() && !child.ParentIsFromZygote &&
		child.Claim.Family.traits().isBrowser(parent, child)
}

// sameExecutable compares the names if either executable could not be read.
func sameExecutable(a, b *program.Program) bool {
	if a.Executable == "" || b.Executable == "" {
		return a.Name == b.Name
	}
	return a.Executable == b.Executable
}
