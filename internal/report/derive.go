package report

import (
	"cmp"
)

// derive fills in what a report left out and its processes imply, so that an
// absent count of crashes or leaks does not pass a gate as zero.
func derive(r *Report, index *Index) {
	var counted Totals
	blank := &Program{}
	for i := range r.Processes {
		p := &r.Processes[i]
		p.Program = cmp.Or(p.Program, blank)
		if p.Parent == nil && r.Job.Root == "" && r.Job.StartedAt.IsZero() {
			r.Job.Root = p.ID
		}
		if exit := p.Exit; exit != nil && exit.OOMKilled != nil && *exit.OOMKilled {
			p.Crashed = true
			counted.OOMKilled++
		} else if p.Browser != nil && p.endedOfFault() {
			p.Crashed = true
		}
		if p.Crashed {
			counted.Crashed++
		}
		if p.Leaked {
			counted.Leaked++
		}
	}
	t := &r.Totals
	t.Processes = cmp.Or(t.Processes, len(r.Processes))
	t.Leaked = cmp.Or(t.Leaked, counted.Leaked)
	t.Crashed = cmp.Or(t.Crashed, counted.Crashed)
	t.OOMKilled = cmp.Or(t.OOMKilled, counted.OOMKilled)
	if len(r.Deaths) == 0 && t.Deaths == nil {
		deriveDeaths(r)
	}
	if len(r.Leaks) == 0 && counted.Leaked > 0 {
		deriveLeaks(r, index)
	}
}

// deriveLeaks groups leaked processes into trees. What they hold stays unknown.
func deriveLeaks(r *Report, index *Index) {
	trees := map[int]int{}
	for i, parent := range index.Tree() {
		p := &r.Processes[i]
		if !p.Leaked {
			continue
		}
		tree, joins := trees[parent]
		if !joins {
			tree = len(r.Leaks)
			leak := Leak{Root: p.ID, Owner: p.Parent, Mark: p.Mark, Outcome: Left}
			if p.Exit != nil {
				leak.Outcome = Ended
			}
			r.Leaks = append(r.Leaks, leak)
		}
		trees[i] = tree
		r.Leaks[tree].Members = append(r.Leaks[tree].Members, p.ID)
	}
}
