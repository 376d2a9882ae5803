package build

import (
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/track/event"
)

// Renumber puts an agent's report into the numbers of a reader in other namespaces.
// A reader in another PID namespace must be in the job's.
func Renumber(r *report.Report, to process.Numbering) {
	inner := to.Namespace != event.ID{}
	ids := make(map[string]string, len(r.Processes))
	programs := map[*report.Program]bool{}
	for i := range r.Processes {
		p := &r.Processes[i]
		id, _ := event.ParseID(p.ID) // The agent has written it.
		if id.Start += to.Offset; inner {
			id.PID, p.NamespacePID = p.NamespacePID, 0
		}
		ids[p.ID], p.PID, p.StartTicks = id.String(), id.PID, process.IDOf(id).StartTicks
		if p.UID != nil && !programs[p.Program] {
			programs[p.Program], p.UID = true, new(to.UID(*p.UID))
		}
	}
	// A reference may point at the very string that is another, so each is replaced and none is changed.
	replace := func(id *string) *string {
		if id == nil {
			return nil
		}
		return new(ids[*id])
	}
	for i := range r.Processes {
		p := &r.Processes[i]
		p.Parent, p.Browser = replace(p.Parent), replace(p.Browser)
	}
	for i := range r.AtMemoryPeak {
		r.AtMemoryPeak[i].Process = replace(r.AtMemoryPeak[i].Process)
	}
	for i := range r.Leaks {
		r.Leaks[i].Owner = replace(r.Leaks[i].Owner)
	}
	for _, id := range heldIDs(r) {
		*id = ids[*id]
	}
	if inner {
		renumberOutsiders(r)
	}
}

// heldIDs returns the ids that a report holds by value. An agent's has neither gates nor a stop.
func heldIDs(r *report.Report) []*string {
	ids := []*string{&r.Job.Root}
	for i := range r.Processes {
		ids = append(ids, &r.Processes[i].ID)
	}
	for i := range r.AtPeak {
		ids = append(ids, &r.AtPeak[i].Process)
	}
	for i := range r.Browsers {
		ids = append(ids, &r.Browsers[i].Root)
	}
	for i := range r.Containers {
		ids = append(ids, &r.Containers[i].Client)
	}
	for i := range r.Deaths {
		ids = append(ids, &r.Deaths[i].Process)
	}
	for i := range r.Zombies {
		ids = append(ids, &r.Zombies[i].Process)
	}
	for i := range r.Leaks {
		ids = append(ids, &r.Leaks[i].Root)
		for m := range r.Leaks[i].Members {
			ids = append(ids, &r.Leaks[i].Members[m])
		}
	}
	return ids
}

// renumberOutsiders hides those that are outside the job's namespace too.
func renumberOutsiders(r *report.Report) {
	for i := range r.Deaths {
		if d := &r.Deaths[i]; d.Sender != nil {
			d.Sender = when(d.Sender.NamespacePID != 0, report.Sender{PID: d.Sender.NamespacePID, Name: d.Sender.Name})
		}
	}
	for i := range r.Zombies {
		z := &r.Zombies[i]
		if z.ParentPID, z.ParentNamespacePID = z.ParentNamespacePID, 0; z.ParentPID == 0 {
			z.ParentName = ""
		}
	}
}
