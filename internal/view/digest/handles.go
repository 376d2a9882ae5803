package digest

import (
	"slices"
	"strconv"
	"strings"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// now returns a process's last figures. They are all unknown if it has none.
func now(p *report.Process) report.Now {
	if p.Now == nil {
		return report.Now{}
	}
	return *p.Now
}

func holdsOutput(p *report.Process) bool {
	holds := now(p).HoldsOutput
	return holds != nil && *holds
}

// holds says which ports some processes listen on, and whether one holds the output pipe.
func holds(processes ...*report.Process) string {
	var ports []uint16
	for _, p := range processes {
		ports = append(ports, now(p).Ports...)
	}
	if slices.ContainsFunc(processes, holdsOutput) {
		return joinPhrases(listensOn(ports), "holds the output pipe")
	}
	return listensOn(ports)
}

func listensOn(ports []uint16) string {
	ports = slices.Compact(slices.Sorted(slices.Values(ports)))
	number := func(port uint16) string { return strconv.Itoa(int(port)) }
	switch len(ports) {
	case 0:
		return ""
	case 1:
		return "listens on port " + number(ports[0])
	}
	return "listens on ports " + firstFew(ports, 4, number)
}

// Hang says that a CI step will not end, because a process that outlives the job holds its output pipe. It is empty
// if none does.
func Hang(r *report.Report) string {
	outcomes := map[string]report.Outcome{}
	for _, leak := range r.Leaks {
		for _, member := range leak.Members {
			outcomes[member] = leak.Outcome
		}
	}
	var holders []*report.Process
	advice := "--kill-leaks ends it"
	for i := range r.Processes {
		p := &r.Processes[i]
		if p.Exit != nil || !holdsOutput(p) || !p.Leaked && !p.Kept || outcomes[p.ID] == report.Ended {
			continue
		}
		holders = append(holders, p)
		if outcomes[p.ID] != report.Left {
			advice = "redirect its output where it is started"
		}
	}
	if len(holders) == 0 {
		return ""
	}
	return "the step will hang while the output pipe is held by " + outputHolders(holders) + "; " + advice
}

// outputHolders names those of the running processes that hold the output pipe.
// Most inherit it, so the likeliest to hang a step come first: those that
// outlived their parent, and then those that no other holder descends from.
func outputHolders(running []*report.Process) string {
	alive := map[string]bool{}
	hasHolderBelow := map[string]bool{}
	var holders []*report.Process
	for _, p := range running {
		alive[p.ID] = true
		if holdsOutput(p) {
			holders = append(holders, p)
			if p.Parent != nil {
				hasHolderBelow[*p.Parent] = true
			}
		}
	}
	rank := func(p *report.Process) int {
		switch {
		case p.Parent != nil && !alive[*p.Parent]:
			return 0
		case !hasHolderBelow[p.ID]:
			return 1
		}
		return 2
	}
	slices.SortStableFunc(holders, func(x, y *report.Process) int { return rank(x) - rank(y) })
	return firstFew(holders, 2, (*report.Process).TitleWithPID)
}

// firstFew names at most n items, and counts the rest: "a, b and 3 more".
func firstFew[T any](items []T, n int, name func(T) string) string {
	var names []string
	for _, item := range items[:min(n, len(items))] {
		names = append(names, name(item))
	}
	if more := len(items) - n; more > 0 {
		names = append(names, text.Number(more)+" more")
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return strings.Join(names, "")
}
