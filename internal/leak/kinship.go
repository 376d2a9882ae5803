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

// containerInits run one command, and collect the orphans below it.
var containerInits = []string{"tini", "tini-static", "docker-init", "dumb-init", "catatonit", "podman-init"}

// isReaper reports whether orphans end up as p's children. The kernel does not
// show who is a subreaper, so those are known by name.
func (p *node) isReaper() bool {
	is, _ := p.reaper.get(func() (bool, error) {
		isNamedLikeOne := process.IsInitName(p.Name) || p.Name == "conmon" ||
			strings.HasPrefix(p.Name, "containerd-shim") || slices.Contains(containerInits, p.Name)
		// Anybody's script may be called init.
		if p.PID == 1 || isNamedLikeOne && !p.image().IsInterpreter() {
			return true, nil
		}
		return p.isNamespaceInit() && !p.isTyped() && !p.isSandbox(), nil
	})
	return is
}

// isPollingBrood reports whether p is a brood that polls /proc, and so is a subreaper.
func (p *node) isPollingBrood() bool {
	descriptors, _ := p.readDescriptors() // If they cannot be read, nor can its children's.
	for _, target := range descriptors {
		if _, ok := markpipe.ParseSign(target); ok {
			return true
		}
	}
	return false
}

func (p *node) isNamespaceInit() bool {
	if p.PID == 1 {
		return true
	}
	status, _ := p.readStatus() // A member whose status cannot be read blocks its tree.
	return len(status.NSPIDs) > 0 && status.NSPIDs[len(status.NSPIDs)-1] == 1
}

// creator is nil unless the agent saw p being created.
func (p *node) creator() *agentapi.Creator {
	if p.origin == nil || p.origin.Adopted {
		return nil
	}
	return p.origin.Creator
}

// knownBrowser returns the browser that lineage gives p, even if that has ended.
func (p *node) knownBrowser() *process.ID {
	if p.origin == nil {
		return nil
	}
	return p.origin.Browser
}

// reparented reports whether lineage shows that the parent did not start p.
func (p *node) reparented() bool {
	creator := p.creator()
	return creator != nil && (p.parent == nil || p.parent.ID() != creator.ID)
}

// isOrphan reports whether p, as the root of a tree, has lost its owner. That
// its job has closed does not count: a kept daemon may still want its browser.
func (p *node) isOrphan() bool {
	if creator := p.creator(); creator != nil {
		return creator.Ended
	}
	return p.PID == 1 || p.PPID == 1 || p.parent != nil && p.parent.isReaper()
}

// claims reports whether p's own name and flags suggest a role.
func (p *node) claims(role browser.Role) bool { return p.image().claim.Role == role }

// isTyped reports whether p claims to be one of the children that only a browser has.
func (p *node) isTyped() bool { return p.image().claim.IsTyped() }

// isProvenStray reports whether p is surely part of a browser, with none in sight.
func (p *node) isProvenStray() bool { return p.image().claim.Proven || p.knownBrowser() != nil }

func (p *node) isBrowser() bool { return p.browserFamily() != 0 }

// family is that of the browser that p is, or else of the role that it claims.
func (p *node) family() browser.Family { return cmp.Or(p.browserFamily(), p.image().claim.Family) }

// browserFamily is zero unless p is a browser.
func (p *node) browserFamily() browser.Family {
	family, _ := p.browser.get(func() (browser.Family, error) {
		if p.origin != nil && browser.ParseRole(p.origin.Role) == browser.Browser {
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

// isSingleProcess reports whether p has the flags of a browser without typed children,
// and one of that browser's files open. If those cannot be read, its title decides:
// its tree is then listed, and blocked as unreadable.
func (p *node) isSingleProcess() bool {
	if !p.claims(browser.Browser) {
		return false
	}
	if p.parent != nil && p.parent.claims(browser.Browser) && p.parent.image().File() == p.image().File() {
		return false // It is a fork of one.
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

func (p *node) isProvenBy(child *node) bool {
	if child.reparented() || !child.isTyped() {
		return false
	}
	claim := child.image().claim
	beside := func(role browser.Role) bool {
		for below := range lineage.Subtree(p, childrenOf) {
			if below.claims(role) && below.image().claim.Family == claim.Family {
				return true
			}
		}
		return false
	}
	// A reaper inherits such children from every browser that dies, and so does
	// brood while it polls a job.
	facts := browser.Child{Program: &child.image().Program, Claim: claim, Beside: beside, MayBeOrphan: p.isReaper() || p.isPollingBrood()}
	return browser.IsBrowser(&p.image().Program, facts) || slices.ContainsFunc(child.children, func(grandchild *node) bool {
		facts.Forked = grandchild.image().claim.Role
		return browser.IsBrowser(&p.image().Program, facts)
	})
}

// isSandbox reports whether p is a bubblewrap that a browser has put around one
// of its processes, as WebKit does. The inner of two is the init of a PID namespace.
func (p *node) isSandbox() bool {
	return p.Name == "bwrap" && p.parent != nil && (p.parent.isSandbox() || p.parent.isBrowser())
}

// isDriver reports whether p is named like a driver, and has a browser below it
// or listens on a port. If its sockets cannot be read, it counts as one: its
// tree is then listed, and blocked as unreadable.
func (p *node) isDriver() bool {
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

// wrapped returns the only child of a shell, or nil.
func (p *node) wrapped() *node {
	var only *node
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

// launches reports whether p is a browser, a driver, or a shell around one.
func (p *node) launches() bool {
	isLauncher := func(p *node) bool { return p.isDriver() || p.isBrowser() }
	return isLauncher(p) || slices.ContainsFunc(slices.Collect(lineage.Ancestors(p, (*node).wrapped)), isLauncher)
}

// isTop reports whether p launches a browser and has no launcher above it.
func (p *node) isTop() bool {
	return p.launches() && (p.parent == nil || !p.parent.isDriver() && p.parent.wrapped() != p)
}
