package leak

import (
	"path"
	"slices"

	"github.com/brood/brood/internal/classify/browser"
)

// exemption records that --keep names a tree's root or another of its launchers, which protects the whole tree.
type exemption struct {
	name    string
	process *proc
}

// applyKeep exempts the tree if --keep names its root or a launcher. Any other member that --keep names is marked
// as kept, together with its descendants.
func (r *treeReader) applyKeep() {
	// A user who keeps "chromium" means their own browser, not one that a test has left behind.
	names := slices.DeleteFunc(slices.Clone(r.opts.Keep), func(name string) bool {
		return r.facts.desktop == notDesktop &&
			slices.ContainsFunc(r.members, func(m *member) bool { return m.hasBrowserName(name) })
	})
	for _, m := range r.members {
		named := slices.IndexFunc(names, m.isNamed)
		switch {
		case named >= 0 && (m.depth == 0 || !m.inBrowser && m.isLauncher()):
			r.facts.exempt = &exemption{names[named], m.proc}
			// Descendants of the same name are not marked as kept, so that their memory still counts.
			names = slices.DeleteFunc(names, m.isNamed)
		case m.depth > 0:
			m.kept = named >= 0 || m.above.kept
		}
	}
}

// isNamed reports whether a --keep name matches p, or a start script that the agent saw it run.
func (p *proc) isNamed(keep string) bool {
	names := p.image().Names
	if p.origin != nil {
		for _, script := range p.origin.StartScripts {
			names.AddStartScript(script)
		}
	}
	return names.Matches(keep)
}

func (m *member) hasBrowserName(keep string) bool {
	inBrowser := m.role == browser.Browser || m.isBrowserChild()
	return inBrowser && (m.image().Matches(keep) || m.family().IsCommonName(path.Base(keep)))
}
