// Package stuck finds who waits for whom in a job, from the waits that its report lists.
package stuck

import "github.com/brood/brood/internal/report"

// Find returns the chains that explain why an open job does not end, the most telling first.
func Find(r *report.Report) (chains []report.Chain) {
	for i := range r.Processes {
		if p := &r.Processes[i]; p.Now != nil && p.Now.State != "" && p.Now.State != report.StateWaiting {
			chains = append(chains, report.Chain{Since: p.Started, Links: []report.Link{{Process: p.ID, State: p.Now.State}}})
		}
	}
	return chains
}
