package leak

import (
	"path"
	"slices"

	"github.com/brood/brood/internal/classify/browser"
)

// exemption says that --keep names a tree's root or another of its launchers.
type exemption struct {
	name    string
	process *node
}

// applyKeep exempts the tree, or marks the other members that --keep names,
// with their descendants.
func (r *treeReader) applyKeep() {
	// Whoever keeps "chromium" means their own browser, not one that a test left.
	names := slices.DeleteFunc(slices.Clone(r.opts.Keep), func(name string) bool {
		return r.facts.desktop == notDesktop && slices.ContainsFunc(r.members, func(m *member) bool { return m.hasBrowserName(name) })
	})
	for _, m := range r.members {
		named := slices.IndexFunc(names, m.isNamed)
		switch {
		case named >= 0 && (m.depth == 0 || !m.inBrowser && m.launches()):
			r.facts.exempt = &exemption{names[named], m.node}
			// The tree is still weighed whole, with the children of the same name.
			names = slices.DeleteFunc(names, m.isNamed)
		case m.depth > 0:
			m.kept = named >= 0 || m.above.kept
		}
	}
}

// isNamed also knows the start scripts that only the agent has seen.
func (p *node) isNamed(keep string) bool {
	names := p.image().Names
	if p.origin != nil {
		for _, script := range p.origin.StartScripts {
			names.AddStartScript(script)
		}
	}
	return names.Matches(keep)
}

func (m *member) hasBrowserName(keep string) bool {
	return (m.role == browser.Browser || m.isTyped()) && (m.image().Matches(keep) || m.family().IsCommonName(path.Base(keep)))
}
