package gate

import "github.com/brood/brood/internal/report"

func judgeLeaks(r *report.Report) report.Gate {
	g := countGate("fail-on-leak", r.Totals.Leaked, "leaked")
	if r.Totals.Leaked > 0 {
		index := r.Index()
		root := func(l report.Leak) string { return l.Root }
		fail(&g, r.HeaviestLeaks(), len(r.Leaks), root, func(l report.Leak) string {
			return r.LeakLabel(&l, index) + index.InMark(l.Mark)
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
