package model

import (
	"slices"

	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/classify/program"
)

// maxKeptBytes bounds the memory that one job's command lines can take in a shared agent.
const maxKeptBytes = 64 << 20

// argumentBudget counts the arguments of unbounded length that a job keeps: whole
// command lines under FullArgv, and otherwise the paths of browser profiles.
//
// Forks share their creator's arguments, so folding a process does not always free
// them. Rather than count references at every fork, the job counts what is left
// when the budget runs out, and at most once for each fold.
type argumentBudget struct {
	keptBytes int
	// isStale says that processes were folded since keptBytes was counted.
	isStale bool
}

// keepArguments gives a program its long arguments if the job has room, and otherwise marks it as truncated.
func (j *Job) keepArguments(p *program.Program, command []string) {
	budget := &j.arguments
	size := j.argumentBytes(p.Flags, command)
	if budget.isStale && budget.keptBytes+size > maxKeptBytes {
		*budget = argumentBudget{keptBytes: j.countKeptBytes()}
	}
	if size > 0 && budget.keptBytes+size > maxKeptBytes {
		p.Flags = browser.WithoutProfile(p.Flags)
		p.Truncated = true
		return
	}
	budget.keptBytes += size
	if j.FullArgv {
		p.Argv = command
	}
}

func (j *Job) argumentBytes(flags program.Command, command []string) (size int) {
	if !j.FullArgv {
		return browser.ProfileBytes(flags)
	}
	for _, arg := range command {
		size += len(arg) + 1
	}
	return size
}

// countKeptBytes adds up the arguments that the job's listed and live processes still refer to.
func (j *Job) countKeptBytes() (total int) {
	counted := map[*program.Program]bool{}
	count := func(p *program.Program) {
		if size := j.argumentBytes(p.Flags, p.Argv); size > 0 && !counted[p] {
			counted[p] = true
			total += size
		}
	}
	live := j.model.liveWhere(func(p *process) bool { return slices.Contains(p.currentAndPendingJobs(), j) })
	for _, p := range slices.Concat(j.finished, live) {
		count(p.program)
		if p.browser != nil {
			count(p.browser.program)
		}
	}
	for _, p := range live {
		for a := p.live.ancestry; a != nil && a != j.rootAncestry; a = a.parent {
			count(a.program)
		}
	}
	return total
}
