// Package browser tells from plain facts about a process whether it is part of
// a browser, in which role, and where its profile is. The model asks it for
// jobs and package leak for hosts, so both come to the same answer.
//
// One sign proves nothing: grep can be given --type=renderer, and sleep can be
// called chromedriver. So a process first makes a [Claim], which becomes its
// role once a second sign agrees.
package browser

import "github.com/brood/brood/internal/program"

// Claim is the role that a process's own name and flags suggest. It is never
// Browser, since a browser is known by its children.
type Claim struct {
	Role Role
	// Proven says that the claim holds even where no browser is known. Inside a
	// browser every claim but a driver's holds. A driver's is proven by a browser
	// below it or by a listening port, which the caller looks for.
	Proven bool
}

// ClaimOf returns the claim of a process, which is zero for nearly all.
func ClaimOf(i *program.Invocation) Claim {
	if claim := chromiumClaim(i); claim.Role != NoRole && !i.IsInterpreter() {
		return claim
	}
	return Claim{}
}

// IsTyped reports whether the claim is to be one of the children that a browser
// starts with a --type.
func (c Claim) IsTyped() bool { return c.Role.ProvesBrowser() || c.Role == Helper }

// RoleOf returns the role of a process that is no browser itself.
func RoleOf(claim Claim, inBrowser bool) Role {
	switch {
	case claim.Proven, inBrowser && claim.Role != NoRole && claim.Role != Driver:
		return claim.Role
	case inBrowser:
		return Helper
	}
	return NoRole
}

// Child is what is known of a process that may show its parent to be a browser.
type Child struct {
	*program.Program
	Role Role
	// Forked is the role that one of its own children claims, or NoRole.
	Forked Role
	// MayBeOrphan says that its parent may only have inherited it, as init does.
	MayBeOrphan bool
}

// IsBrowser reports whether a child shows that its parent is a browser. The
// child must claim a role that only a browser starts, and run its parent's
// executable. Where a toolkit such as Qt has a separate executable for the
// children, the sign is a zygote that has forked a child of another type.
func IsBrowser(parent *program.Program, child Child) bool {
	if !child.Role.ProvesBrowser() || parent.Flags.Has("type") {
		return false
	}
	isWorkingZygote := child.Role == Zygote && child.Forked != Zygote && child.Forked.ProvesBrowser()
	return isWorkingZygote && !child.MayBeOrphan || runTheSame(parent, child.Program) && !parent.IsInterpreter()
}

func runTheSame(a, b *program.Program) bool {
	if a.Executable == "" || b.Executable == "" {
		return a.Name == b.Name
	}
	return a.Executable == b.Executable
}
