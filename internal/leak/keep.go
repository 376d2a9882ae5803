package leak

import (
	"fmt"
	"slices"

	chromium "github.com/brood/brood/internal/browser"
)

// applyKeep exempts the tree if --keep names its root or another of its
// launchers, and marks the other members that it names, with their descendants.
func (q *inquiry) applyKeep() {
	// Whoever keeps "chromium" means their own browser, not one that a test left.
	names := slices.DeleteFunc(slices.Clone(q.opts.Keep), func(name string) bool {
		return q.evidence.desktop == "" && slices.ContainsFunc(q.members, func(at place) bool { return at.hasBrowserName(name) })
	})
	for i := range q.members {
		at := &q.members[i]
		named := slices.IndexFunc(names, at.isNamed)
		switch {
		case named >= 0 && (at.depth == 0 || !at.inBrowser && q.launches(at.process)):
			q.evidence.exempt = fmt.Sprintf("--keep names %s (%d)", names[named], at.PID)
			// The tree is still weighed whole, with the children of the same name.
			names = slices.DeleteFunc(names, at.isNamed)
		case at.depth > 0:
			at.kept = named >= 0 || q.members[at.above].kept
		}
	}
}

// browserScripts are the names of the wrappers that start browsers of other names.
var browserScripts = []string{"chrome", "chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "microsoft-edge"}

func (at place) hasBrowserName(name string) bool {
	return (at.fullRole() == chromium.Browser || at.isTyped()) && (at.isNamed(name) || slices.Contains(browserScripts, name))
}
