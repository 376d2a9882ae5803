package leak

import (
	"cmp"
	"slices"

	chromium "github.com/brood/brood/internal/browser"
)

// brood is a tree while it is being put together.
type brood struct {
	root *process
	// detached holds, by browser, the members that no longer hang from it.
	detached map[*process][]*process
	// faults are doubts about what belongs to it.
	faults []error
}

// broods builds the trees whose root is eligible.
func (t *table) broods(eligible func(*process) bool) []*brood {
	var candidates []*process
	tops := map[*process]bool{}
	for _, p := range t.all {
		if eligible(p) {
			candidates = append(candidates, p)
			tops[p] = t.isTop(p)
		}
	}
	var broods []*brood
	found := func(root *process, faults ...error) {
		b := &brood{root: root, detached: map[*process][]*process{}, faults: faults}
		b.claim(root)
		broods = append(broods, b)
	}
	for _, p := range candidates {
		if tops[p] && !t.hasAncestorIn(p, tops) {
			found(p)
		}
	}
	for _, p := range t.all {
		if p.origin != nil && p.brood == nil {
			adopt(t.live(p.origin.Browser), p)
		}
	}
	for _, p := range candidates {
		if p.brood == nil && p.isTyped() && !p.hangsInBrowser() {
			if browser := t.browserOfStray(p); browser != nil {
				adopt(browser, p)
			} else {
				found(p)
			}
		}
	}
	// A handler starts a second one to watch itself, so the older goes first.
	slices.SortStableFunc(candidates, byStart)
	for _, p := range candidates {
		if p.brood == nil && p.role() == chromium.Crashpad && !p.hangsInBrowser() {
			if client, ended, fault := t.clientOfHandler(p, broods); ended {
				found(p, fault)
			} else {
				adopt(client, p)
			}
		}
	}
	return broods
}

func (t *table) hasAncestorIn(p *process, set map[*process]bool) bool {
	for ancestor := range t.ancestry(p.parent) {
		if set[ancestor] {
			return true
		}
	}
	return false
}

func (p *process) hangsInBrowser() bool {
	return p.parent != nil && !p.reparented() && (p.parent.isTyped() || p.parent.isBrowser())
}

// browserOfStray returns the live browser of a typed process that has lost its
// parent, as a renderer does with its zygote.
func (t *table) browserOfStray(p *process) *process {
	if p.origin != nil && p.origin.Browser != nil {
		return t.live(p.origin.Browser)
	}
	profile, _ := p.program().command.Flag("user-data-dir")
	for _, browser := range t.allBrowsers() {
		own, _ := browser.program().command.Flag("user-data-dir")
		sameProfile := profile != "" && chromium.TrimURLs(own) == profile
		if sameProfile && browser.StartTicks <= p.StartTicks {
			return browser
		}
	}
	return nil
}

// adopt puts p into the tree of its browser, if that has one.
func adopt(browser, p *process) {
	if browser != nil && browser.brood != nil {
		browser.brood.detached[browser] = append(browser.brood.detached[browser], p)
		browser.brood.claim(p)
	}
}

func (b *brood) claim(p *process) {
	if p.brood == nil {
		p.brood = b
		for _, child := range p.children {
			b.claim(child)
		}
	}
}

// place is a process's position in its tree.
type place struct {
	*process
	depth int
	// above is the index of the place that it hangs from, or -1.
	above int
	// inBrowser is set below a browser, and in what remains of one.
	inBrowser bool
	kept      bool
}

// places lists the tree from the root down.
func (b *brood) places() []place {
	var places []place
	seen := map[*process]bool{}
	var visit func(place)
	visit = func(at place) {
		if at.brood != b || seen[at.process] {
			return
		}
		seen[at.process] = true
		index := len(places)
		places = append(places, at)
		inBrowser := at.inBrowser || at.isBrowser() || at.isTyped()
		for _, child := range slices.Concat(at.children, b.detached[at.process]) {
			visit(place{process: child, depth: at.depth + 1, above: index, inBrowser: inBrowser})
		}
	}
	visit(place{process: b.root, above: -1})
	return places
}

func (at place) fullRole() chromium.Role {
	switch {
	case at.isBrowser():
		return chromium.Browser
	case at.role() == chromium.NoRole && (at.inBrowser || at.isTyped()):
		return chromium.Helper
	}
	return at.role()
}

func byStart(a, b *process) int {
	return cmp.Or(cmp.Compare(a.StartTicks, b.StartTicks), cmp.Compare(a.PID, b.PID))
}
