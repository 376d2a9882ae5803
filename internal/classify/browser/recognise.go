// Package browser tells from plain facts about a process whether it is part of
// a browser, of which [Family], in which role, and where its profile is. The model
// asks it for jobs and package leak for hosts, so both come to the same answer.
//
// One sign proves nothing: grep can be given --type=renderer, and sleep can be
// called chromedriver. So a process first makes a [Claim], which becomes its
// role once a second sign agrees.
package browser

import (
	"slices"

	"github.com/brood/brood/internal/classify/program"
)

// Claim is the role that a process's own name and flags suggest. It is Browser
// only for one that starts no typed child, since any other is known by its children.
type Claim struct {
	Family Family
	Role   Role
	// Proven says that the claim holds even where no browser is known. Inside a
	// browser every claim but a driver's or a browser's holds. A driver's is proven by
	// a browser below it or by a listening port, which the caller looks for.
	Proven bool
}

// ClaimOf returns the claim of a process that [Parse] has read. It is zero for nearly all.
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

// IsTyped reports whether the claim is to be one of the children that a browser
// starts for a purpose, such as a renderer.
func (c Claim) IsTyped() bool { return c.Role.ProvesBrowser() || c.Role == Helper }

// RoleOf returns the role of a process that is no browser itself.
func RoleOf(claim Claim, inBrowser bool) Role {
	switch {
	case claim.Proven && claim.Role != Browser, inBrowser && (claim.IsTyped() || claim.Role == Crashpad):
		return claim.Role
	case inBrowser:
		return Helper
	}
	return NoRole
}

// Child is what is known of a process that may show its parent to be a browser.
type Child struct {
	*program.Program
	Claim Claim
	// Forked is the role that one of its own children claims, or NoRole.
	Forked Role
	// Beside reports whether another descendant of its parent claims a role in its family.
	Beside func(Role) bool
	// MayBeOrphan says that its parent may only have inherited it, as init does.
	MayBeOrphan bool
}

// IsBrowser reports whether a child shows that its parent is a browser of the
// child's family. The child must claim a role that only a browser starts, and the
// family asks for a second sign.
func IsBrowser(parent *program.Program, child Child) bool {
	return child.Claim.Role.ProvesBrowser() && child.Claim.Family.traits().isBrowser(parent, child)
}

func runTheSame(a, b *program.Program) bool {
	if a.Executable == "" || b.Executable == "" {
		return a.Name == b.Name
	}
	return a.Executable == b.Executable
}
