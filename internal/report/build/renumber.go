package build

import (
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/track/event"
)

// Renumber converts the PIDs, start times and UIDs in an agent's report for a reader in other namespaces. A reader
// in another PID namespace must be in the same one as the job.
func Renumber(r *report.Report, to process.Numbering) {
	inner := to.Namespace != event.ID{}
	if inner {
		renumberWaits(r)
	}
	ids := make(map[string]string, len(r.Processes))
	programs := map[*report.Program]bool{}
	for i := range r.Processes {
		p := &r.Processes[i]
		id, _ := event.ParseID(p.ID) // The agent wrote the ID, so it is valid.
		id.Start += to.Offset
		if inner {
			id.PID = p.NamespacePID
			p.NamespacePID = 0
		}
		ids[p.ID] = id.String()
		p.PID, p.StartTicks = id.PID, process.IDFromEvent(id).StartTicks
		if p.UID != nil && !programs[p.Program] {
			programs[p.Program] = true
			p.UID = new(to.UID(*p.UID))
		}
	}
	// A reference may point at a process's ID field, so it gets a new string instead of being changed in place.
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
	for _, m := range r.Marks {
		for i := range m.Spans {
			m.Spans[i].Process = replace(m.Spans[i].Process)
		}
	}
	for _, id := range idFields(r) {
		*id = ids[*id]
	}
	if inner {
		renumberOutsiders(r)
	}
}

// idFields returns the process IDs that a report stores by value. An agent's report has no gates.
func idFields(r *report.Report) []*string {
	ids := []*string{&r.Job.Root}
	for i := range r.Processes {
		ids = append(ids, &r.Processes[i].ID)
	}
	if stopped := r.Job.Stopped; stopped != nil {
		for i := range stopped.Running {
			ids = append(ids, &stopped.Running[i])
		}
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
	for _, chain := range r.Stuck {
		for i := range chain.Links {
			ids = append(ids, &chain.Links[i].Process)
		}
	}
	if r.Failure != nil {
		ids = append(ids, &r.Failure.Process, &r.Failure.After)
	}
	for i := range r.Limits {
		ids = append(ids, &r.Limits[i].Process)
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

// renumberOutsiders converts the PIDs of processes outside the job, and hides those that are also outside its PID
// namespace.
func renumberOutsiders(r *report.Report) {
	for i := range r.Processes {
		if exit := r.Processes[i].Exit; exit != nil {
			exit.Sender = renumberOutsider(exit.Sender)
		}
	}
	for i := range r.Deaths {
		r.Deaths[i].Sender = renumberOutsider(r.Deaths[i].Sender)
	}
	for i := range r.Job.Signals {
		r.Job.Signals[i].Sender = renumberOutsider(r.Job.Signals[i].Sender)
	}
	if stopped := r.Job.Stopped; stopped != nil {
		stopped.Sender = renumberOutsider(stopped.Sender)
	}
	for i := range r.Zombies {
		z := &r.Zombies[i]
		z.ParentPID = z.ParentNamespacePID
		z.ParentNamespacePID = 0
		if z.ParentPID == 0 {
			z.ParentName = ""
		}
	}
}

// renumberOutsider returns nil for a process outside the job's PID namespace.
func renumberOutsider(s *report.Sender) *report.Sender {
	if s == nil || s.NamespacePID == 0 {
		return nil
	}
	return &report.Sender{PID: s.NamespacePID, Name: s.Name}
}
