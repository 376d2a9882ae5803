package leak

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/linux/socket"
	"github.com/brood/brood/internal/track/lineage"
	"github.com/brood/brood/internal/track/markpipe"
)

// isReaper reports whether p inherits orphans. The kernel does not show which processes are subreapers, so they are
// recognised by name.
func (p *proc) isReaper() bool {
	is, _ := p.reaper.get(func() (bool, error) {
		isNamedLikeOne := process.IsInitName(p.Name) || p.Name == "conmon" ||
			strings.HasPrefix(p.Name, "containerd-shim") || process.IsContainerInitName(p.Name)
		// The name is not enough for an interpreter, because any script may be called init.
		if p.PID == 1 || isNamedLikeOne && !p.image().IsInterpreter() {
			return true, nil
		}
		return p.isNamespaceInit() && !p.isBrowserChild() && !p.isSandbox(), nil
	})
	return is
}

// isPollingBrood reports whether p is a brood that polls /proc, which makes it a subreaper.
func (p *proc) isPollingBrood() bool {
	// If its descriptors cannot be read, nor can those of its children, which blocks their tree.
	return p.hasOpenFunc(func(target string) bool {
		_, isMarkPipe := markpipe.ParseMemfdLink(target)
		return isMarkPipe
	})
}

func (p *proc) isNamespaceInit() bool {
	if p.PID == 1 {
		return true
	}
	status, _ := p.readStatus() // A member whose status cannot be read blocks its tree.
	return len(status.NSPIDs) > 0 && status.NSPIDs[len(status.NSPIDs)-1] == 1
}

// creator returns the process that forked p, or nil if the agent did not see the fork.
func (p *proc) creator() *agentapi.Creator {
	if p.origin == nil || p.origin.Adopted {
		return nil
	}
	return p.origin.Creator
}

// trackedBrowser returns the browser that tracking assigned p to, or nil. That browser may have exited.
func (p *proc) trackedBrowser() *process.ID {
	if p.origin == nil {
		return nil
	}
	return p.origin.Browser
}

// reparented reports whether tracking shows that p's current parent did not start it.
func (p *proc) reparented() bool {
	creator := p.creator()
	return creator != nil && (p.parent == nil || p.parent.ID() != creator.ID)
}

// isOrphan reports whether p, as the root of a tree, has lost its owner. The end of its job does not make it an
// orphan, because a kept daemon may still use its browser.
func (p *proc) isOrphan() bool {
	if creator := p.creator(); creator != nil {
		return creator.Ended
	}
	return p.PID == 1 || p.PPID == 1 || p.parent != nil && p.parent.isReaper()
}

// claims reports whether p's own name and flags suggest a role.
func (p *proc) claims(role browser.Role) bool { return p.image().claim.Role == role }

// isBrowserChild reports whether p's flags suggest a process that only a browser has, such as a renderer.
func (p *proc) isBrowserChild() bool { return p.image().claim.IsTyped() }

// isProvenBrowserPart reports whether p is certainly part of a browser, even if no browser can be found for it.
func (p *proc) isProvenBrowserPart() bool { return p.image().claim.Proven || p.trackedBrowser() != nil }

func (p *proc) isBrowser() bool { return p.browserFamily() != 0 }

// family returns p's family if p is a browser, and otherwise the family of the role that it claims.
func (p *proc) family() browser.Family { return cmp.Or(p.browserFamily(), p.image().claim.Family) }

// browserFamily returns zero unless p is a browser.
func (p *proc) browserFamily() browser.Family {
	family, _ := p.browser.get(func() (browser.Family, error) {
		if p.origin != nil && browser.ParseRole(p.origin.Role) == browser.Browser {
			// A tracked browser stays a browser even if its family is unknown, so that it can be spared.
			return cmp.Or(browser.ParseFamily(p.origin.Family), browser.Chromium), nil
		}
		if i := slices.IndexFunc(p.children, p.isProvenBy); i >= 0 {
			return p.children[i].image().claim.Family, nil
		}
		if p.isSingleProcess() {
			return p.image().claim.Family, nil
		}
		return 0, nil
	})
	return family
}

// isSingleProcess reports whether p has the flags of a browser that starts no children, and has one of that
// browser's files open. If its descriptors cannot be read, the flags alone decide. Its tree is then listed, and
// blocked as unreadable.
func (p *proc) isSingleProcess() bool {
	if !p.claims(browser.Browser) {
		return false
	}
	if p.parent != nil && p.parent.claims(browser.Browser) && p.parent.image().File() == p.image().File() {
		return false // p is a fork of the browser.
	}
	claim := p.image().claim
	descriptors, err := p.readDescriptors()
	for _, target := range descriptors {
		if claim.Family.IsOwnFile(path.Base(strings.TrimSuffix(target, " (deleted)"))) {
			return true
		}
	}
	return err != nil && claim.Proven
}

// isProvenBy reports whether a child of p's shows that p is a browser.
func (p *proc) isProvenBy(child *proc) bool {
	if child.reparented() || !child.isBrowserChild() {
		return false
	}
	claim := child.image().claim
	treeHasRole := func(role browser.Role) bool {
		for below := range lineage.Subtree(p, childrenOf) {
			if below.claims(role) && below.image().claim.Family == claim.Family {
				return true
			}
		}
		return false
	}
	facts := browser.Child{Program: &child.image().Program, Claim: claim, HasRelative: treeHasRole}
	// A reaper inherits the children of every browser that dies, and so does a brood that polls.
	facts.MayBeOrphan = p.isReaper() || p.isPollingBrood()
	facts.ParentIsFromZygote = p.parent != nil && p.parent.claims(browser.Zygote) && p.parent.isProvenBrowserPart()
	if browser.IsBrowser(&p.image().Program, facts) {
		return true
	}
	return slices.ContainsFunc(child.children, func(grandchild *proc) bool {
		facts.Forked = grandchild.image().claim.Role
		return browser.IsBrowser(&p.image().Program, facts)
	})
}

// isSandbox reports whether p is a bubblewrap process with which a browser, such as WebKit, wraps one of its
// children. They come in pairs, and the inner one is the init of a PID namespace.
func (p *proc) isSandbox() bool {
	return p.Name == "bwrap" && p.parent != nil && (p.parent.isSandbox() || p.parent.isBrowser())
}

// isDriver reports whether p is named like a driver, and either has a browser below it or listens on a port. If its
// sockets cannot be read, it counts as a driver. Its tree is then listed, and blocked as unreadable.
func (p *proc) isDriver() bool {
	is, _ := p.driver.get(func() (bool, error) {
		if !p.claims(browser.Driver) {
			return false, nil
		}
		for below := range lineage.Subtree(p, childrenOf) {
			if below.isBrowser() {
				return true, nil
			}
		}
		listens, err := process.Read(p.ID(), socket.Listens)
		return listens || err != nil, nil
	})
	return is
}

// wrapped returns p's only child if p is a shell, and otherwise nil.
func (p *proc) wrapped() *proc {
	var only *proc
	for _, child := range p.children {
		// A shell that is an init also inherits its browser's crashpad handlers.
		if p.isReaper() && child.claims(browser.Crashpad) {
			continue
		}
		if only != nil {
			return nil
		}
		only = child
	}
	if only == nil || only.reparented() || !p.image().IsShell() {
		return nil
	}
	return only
}

// isLauncher reports whether p is a browser, a driver, or a shell that wraps one.
func (p *proc) isLauncher() bool {
	matches := func(p *proc) bool { return p.isDriver() || p.isBrowser() }
	// Following wrapped walks down a chain of shells.
	return matches(p) || slices.ContainsFunc(slices.Collect(lineage.Ancestors(p, (*proc).wrapped)), matches)
}

// isOutermostLauncher reports whether p is a launcher whose parent is neither a driver nor a shell that wraps it.
func (p *proc) isOutermostLauncher() bool {
	return p.isLauncher() && (p.parent == nil || !p.parent.isDriver() && p.parent.wrapped() != p)
}
