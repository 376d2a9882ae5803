package build

import "github.com/brood/brood/internal/report"

// renumberWaits converts the PIDs in waits for a reader in the job's PID namespace, and drops those from outside it.
// The processes must still have the host's PIDs.
func renumberWaits(r *report.Report) {
	members := map[int]int{}
	for i := range r.Processes {
		if p := &r.Processes[i]; p.Now != nil {
			members[p.PID] = p.NamespacePID
		}
	}
	// A link can point into a process's list, so neither is changed in place.
	for _, chain := range r.Stuck {
		for i, link := range chain.Links {
			if link.Wait != nil {
				chain.Links[i].Wait = new(renumberWait(*link.Wait, members))
			}
		}
	}
	for i := range r.Processes {
		if now := r.Processes[i].Now; now != nil && now.Waits != nil {
			waits := make([]report.Wait, len(now.Waits))
			for w, wait := range now.Waits {
				waits[w] = renumberWait(wait, members)
			}
			now.Waits = waits
		}
	}
}

func renumberWait(from report.Wait, members map[int]int) report.Wait {
	to := from
	to.PIDs = []int{}
	to.Outsiders = nil
	outsiders := map[int]int{}
	for _, outsider := range from.Outsiders {
		if inner := renumberOutsider(&outsider); inner != nil {
			outsiders[outsider.PID] = inner.PID
			to.Outsiders = append(to.Outsiders, *inner)
		}
	}
	for _, pid := range from.PIDs {
		if inner := max(members[pid], outsiders[pid]); inner != 0 {
			to.PIDs = append(to.PIDs, inner)
		}
	}
	return to
}
