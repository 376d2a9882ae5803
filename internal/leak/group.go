package leak

import (
	"slices"

	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/track/lineage"
)

// group is a tree while it is being put together.
type group struct {
	root *node
	// detached holds, by browser, the members that no longer hang from it.
	detached map[*node][]*node
	// owners, in a held tree, are the live processes that started its browsers and drivers.
	owners []*node
	// doubt, unless nil, is a reason to be unsure of what belongs to it.
	doubt error
}

// groups builds the trees whose root is eligible. withHeld adds those of the
// eligible processes that are no browser, but own one.
func (h *host) groups(eligible func(*node) bool, withHeld bool) (groups []*group) {
	begin := func(root *node, doubt error) *group {
		g := &group{root: root, detached: map[*node][]*node{}, doubt: doubt}
		g.add(root)
		groups = append(groups, g)
		return g
	}
	candidates := slices.DeleteFunc(slices.Clone(h.all), func(p *node) bool { return !eligible(p) })
	isRoot := func(p *node) bool { return eligible(p) && p.isTop() }
	for _, p := range candidates {
		if p.isTop() && !slices.ContainsFunc(slices.Collect(lineage.Ancestors(p, parentOf)), isRoot) {
			begin(p, nil)
		}
	}
	for _, p := range candidates {
		if !withHeld || p.group != nil {
			continue
		}
		if owners := h.ownersHeldBy(p); len(owners) > 0 {
			begin(p, nil).owners = owners
		}
	}
	for _, p := range h.all {
		if id := p.knownBrowser(); id != nil && p.group == nil {
			attach(p, h.find(*id))
		}
	}
	for _, p := range candidates {
		if p.group != nil || !p.isTyped() || p.hangsInBrowser() {
			continue
		}
		if itsBrowser := h.browserOfStray(p); itsBrowser != nil {
			attach(p, itsBrowser)
		} else if p.isProvenStray() {
			begin(p, nil)
		}
	}
	// A handler starts a second one to watch itself, so the older goes first.
	slices.SortStableFunc(candidates, byAge)
	for _, p := range candidates {
		if p.group != nil || !p.claims(browser.Crashpad) || p.hangsInBrowser() {
			continue
		}
		if client, ended, doubt := h.clientOfHandler(p, groups); !ended {
			attach(p, client)
		} else if p.isProvenStray() {
			begin(p, doubt)
		}
	}
	return groups
}

func (p *node) hangsInBrowser() bool {
	return p.parent != nil && !p.reparented() && (p.parent.isTyped() || p.parent.isBrowser() || p.parent.isSandbox())
}

// browserOfStray returns the live browser of a typed process that has lost its
// parent, as a renderer does with its zygote.
func (h *host) browserOfStray(p *node) *node {
	if id := p.knownBrowser(); id != nil {
		return h.find(*id)
	}
	family := p.family()
	profile := family.Profile(p.command())
	if profile == "" {
		return nil
	}
	for _, b := range h.allBrowsers() {
		runsIt := p.isProvenStray() || p.image().File() == b.image().File()
		if runsIt && browser.TrimURLs(family.Profile(b.command())) == profile && b.StartTicks <= p.StartTicks {
			return b
		}
	}
	return nil
}

// attach puts p into the tree of its browser, if that has one.
func attach(p, itsBrowser *node) {
	if itsBrowser != nil && itsBrowser.group != nil {
		itsBrowser.group.detached[itsBrowser] = append(itsBrowser.group.detached[itsBrowser], p)
		itsBrowser.group.add(p)
	}
}

// add puts p and its descendants into the tree, but for those of another tree.
func (g *group) add(p *node) {
	free := func(p *node) []*node {
		return slices.DeleteFunc(slices.Clone(p.children), func(child *node) bool { return child.group != nil })
	}
	for member := range lineage.Subtree(p, free) {
		member.group = g
	}
}

// member is a process in its place in a tree.
type member struct {
	*node
	depth int
	// above is the member that it hangs from, or nil for the root.
	above *member
	role  browser.Role
	// inBrowser is set below a browser, and in what remains of one.
	inBrowser bool
	// underDriver is set below a driver.
	underDriver bool
	kept        bool
}

// members lists the tree from the root down.
func (g *group) members() (members []*member) {
	below := func(p *node) []*node {
		return slices.DeleteFunc(slices.Concat(p.children, g.detached[p]), func(child *node) bool { return child.group != g })
	}
	var path []*member
	for p, depth := range lineage.Subtree(g.root, below) {
		m := &member{node: p, depth: depth}
		if depth > 0 {
			m.above = path[depth-1]
			m.underDriver = m.above.underDriver || m.above.role == browser.Driver
			m.inBrowser = m.above.inBrowser || m.above.role != browser.NoRole && m.above.role != browser.Driver
		}
		claim := p.image().claim
		claim.Proven = claim.Proven || p.isDriver() || depth == 0 && isRemnant(p)
		if m.role = browser.RoleOf(claim, m.inBrowser); p.isBrowser() {
			m.role = browser.Browser
		}
		path, members = append(path[:depth], m), append(members, m)
	}
	return members
}

// isRemnant reports whether p is in a tree whose browser has ended.
func isRemnant(p *node) bool {
	return p.group != nil && (p.group.root.isTyped() || p.group.root.claims(browser.Crashpad))
}
