package gate

import "github.com/brood/brood/internal/report"

func judgeLeaks(r *report.Report) report.Gate {
	g := countGate("fail-on-leak", r.Totals.Leaked, "leaked")
	if r.Totals.Leaked > 0 {
		leaks := r.HeaviestLeaks()
		index := r.Index()
		var roots []*report.Process
		for _, leak := range leaks[:min(len(leaks), maxCulprits)] {
			roots = append(roots, index.Process(leak.Root))
		}
		fail(&g, roots, len(leaks), func(i int, _ *report.Process) string {
			return r.LeakLabel(&leaks[i], index) + index.InMark(leaks[i].Mark)
		})
	} else if c := r.LeakedContainer(); c != nil {
		g.Verdict = report.Failed
		g.Value = new(uint64(1))
		g.Message = c.Title() + " leaked: Docker keeps restarting it"
	} else if c := r.UnconfirmedContainer(); c != nil {
		g.MarkUnproven(c.Title() + " may run again by its restart policy")
	}
	return g
}
