package leak

import (
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report/findings"
	"github.com/brood/brood/internal/track/event"
)

// Selection is the decision that package reap carries out.
type Selection struct {
	// Targets are ended, with their descendants.
	Targets []Target
	// Spared processes get no signal, and nor do their descendants. To be spared
	// outranks being a target.
	Spared []process.ID
}

// Target is a process to end.
type Target struct {
	process.ID
	// Leak is the root of the job's leak that it belongs to, and zero on a host.
	Leak event.ID
	// Depth orders the signals: deepest first.
	Depth int
}

// SelectTree returns the decision on a tree of a host that the rules permit to end.
func SelectTree(tree findings.Tree) (s Selection) {
	for _, m := range tree.Members {
		if m.Kept {
			s.Spared = append(s.Spared, m.ID)
		} else {
			s.Targets = append(s.Targets, Target{ID: m.ID, Depth: m.Depth})
		}
	}
	return s
}
