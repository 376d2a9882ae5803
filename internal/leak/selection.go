package leak

import (
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report/findings"
)

// Selection is a decision on which processes to terminate. Package reap carries it out.
type Selection struct {
	// Targets are terminated together with their descendants.
	Targets []Target
	// Spared processes and their descendants get no signal, even if they are also targets.
	Spared []process.ID
}

// Target is a process to terminate.
type Target struct {
	process.ID
	// Leak is the report's ID for the root of the process's leak. It is empty outside a job.
	Leak string
	// Depth is the process's depth in its tree. The deepest processes are signalled first.
	Depth int
}

// SelectTree selects the members of a tree that the [Rules] permit to terminate.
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
