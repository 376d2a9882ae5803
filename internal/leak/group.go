package leak

import (
	"slices"

	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/track/lineage"
)

// group is the set of processes that make up one tree.
type group struct {
	root *proc
	// detached maps a browser to its members that are no longer its descendants.
	detached map[*proc][]*proc
	// owners are the live processes that started the browsers and drivers. It is nil unless the tree is held.
	owners []*proc
	// readErr is a failed read that makes the membership uncertain, or nil.
	readErr error
}

// groups assigns processes to trees whose root is eligible. With withHeld it also builds held trees, whose root is
// not a launcher but owns one.
func (h *host) groups(eligible func(*proc) bool, withHeld bool) (groups []*group) {
	newGroup := func(root *proc, readErr error) *group {
		g := &group{root: root, detached: map[*proc][]*proc{}, readErr: readErr}
		g.add(root)
		groups = append(groups, g)
		return g
	}
	candidates := slices.DeleteFunc(slices.Clone(h.all), func(p *proc) bool { return !eligible(p) })
	isRoot := func(p *proc) bool { return eligible(p) && p.isOutermostLauncher() }
	for _, p := range candidates {
		if p.isOutermostLauncher() && !slices.ContainsFunc(slices.Collect(lineage.Ancestors(p, parentOf)), isRoot) {
			newGroup(p, nil)
		}
	}
	for _, p := range candidates {
		if !withHeld || p.group != nil {
			continue
		}
		if owners := h.ownersHeldBy(p); len(owners) > 0 {
			newGroup(p, nil).owners = owners
		}
	}
	for _, p := range h.all {
		if id := p.trackedBrowser(); id != nil && p.group == nil {
			attach(p, h.find(*id))
		}
	}
	for _, p := range candidates {
		if p.group != nil || !p.isBrowserChild() || p.hasBrowserParent() {
			continue
		}
		if itsBrowser := h.browserOfDetached(p); itsBrowser != nil {
			attach(p, itsBrowser)
		} else if p.isProvenBrowserPart() {
			newGroup(p, nil)
		}
	}
	// A handler starts a second one to watch itself, so the older one must be assigned first.
	slices.SortStableFunc(candidates, byAge)
	for _, p := range candidates {
		if p.group != nil || !p.claims(browser.Crashpad) || p.hasBrowserParent() {
			continue
		}
		if client, ended, readErr := h.clientOfHandler(p, groups); !ended {
			attach(p, client)
		} else if p.isProvenBrowserPart() {
			newGroup(p, readErr)
		}
	}
	return groups
}

// hasBrowserParent reports whether p was started by its current parent, and that parent is part of a browser.
func (p *proc) hasBrowserParent() bool {
	parent := p.parent
	return parent != nil && !p.reparented() && (parent.isBrowserChild() || parent.isBrowser() || parent.isSandbox())
}

// browserOfDetached returns the live browser of a browser child that has lost its parent, as a renderer does when
// its zygote exits. It returns nil if there is none.
func (h *host) browserOfDetached(p *proc) *proc {
	if id := p.trackedBrowser(); id != nil {
		return h.find(*id)
	}
	family := p.family()
	profile := family.Profile(p.command())
	if profile == "" {
		return nil
	}
	for _, b := range h.allBrowsers() {
		sameProgram := p.isProvenBrowserPart() || p.image().File() == b.image().File()
		if sameProgram && browser.TrimURLs(family.Profile(b.command())) == profile && b.StartTicks <= p.StartTicks {
			return b
		}
	}
	return nil
}

// attach adds p to the tree of its browser, if that browser is in one.
func attach(p, itsBrowser *proc) {
	if itsBrowser != nil && itsBrowser.group != nil {
		itsBrowser.group.detached[itsBrowser] = append(itsBrowser.group.detached[itsBrowser], p)
		itsBrowser.group.add(p)
	}
}

// add assigns p and its descendants to the tree, except those that are in a tree already.
func (g *group) add(p *proc) {
	unassigned := func(p *proc) []*proc {
		return slices.DeleteFunc(slices.Clone(p.children), func(child *proc) bool { return child.group != nil })
	}
	for member := range lineage.Subtree(p, unassigned) {
		member.group = g
	}
}

// member is a process together with its position in a tree.
type member struct {
	*proc
	depth int
	// above is the member one level up in the tree, or nil for the root.
	above *member
	role  browser.Role
	// inBrowser is set below a browser, and below the root of a remnant.
	inBrowser bool
	// underDriver is set below a driver.
	underDriver bool
	kept        bool
}

// members lists the tree depth first, starting with the root.
func (g *group) members() (members []*member) {
	below := func(p *proc) []*proc {
		children := slices.Concat(p.children, g.detached[p])
		return slices.DeleteFunc(children, func(child *proc) bool { return child.group != g })
	}
	var path []*member
	for p, depth := range lineage.Subtree(g.root, below) {
		m := &member{proc: p, depth: depth}
		if depth > 0 {
			m.above = path[depth-1]
			m.underDriver = m.above.underDriver || m.above.role == browser.Driver
			m.inBrowser = m.above.inBrowser || m.above.role != browser.NoRole && m.above.role != browser.Driver
		}
		claim := p.image().claim
		claim.Proven = claim.Proven || p.isDriver() || depth == 0 && isRemnant(p)
		m.role = browser.RoleOf(claim, m.inBrowser)
		if p.isBrowser() {
			m.role = browser.Browser
		}
		path = append(path[:depth], m)
		members = append(members, m)
	}
	return members
}

// isRemnant reports whether p is in a tree whose browser has exited.
func isRemnant(p *proc) bool {
	return p.group != nil && (p.group.root.isBrowserChild() || p.group.root.claims(browser.Crashpad))
}
