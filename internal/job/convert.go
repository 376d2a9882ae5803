package job

import (
	"cmp"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/browser"
	"github.com/brood/brood/internal/event"
	"github.com/brood/brood/internal/leak"
	"github.com/brood/brood/internal/model"
	"github.com/brood/brood/internal/report"
)

// jobInReport turns a report, such as an agent's, into what [leak.JobOf] takes from a
// snapshot. From here on, clean-up is the same with and without an agent.
func jobInReport(r *report.Report) (leak.Job, error) {
	job := leak.Job{StartedAt: r.Job.StartedAt, Complete: r.Evidence.Complete, Polled: r.Source == string(Procfs)}
	var ids idParser
	leakRoots := map[string]string{}
	for _, l := range r.Leaks {
		for _, member := range l.Members {
			leakRoots[member] = l.Root
		}
	}
	for i := range r.Processes {
		p := &r.Processes[i]
		if p.Exit != nil {
			continue
		}
		id := ids.parse(p.ID)
		job.Running = append(job.Running, model.Process{
			ID: id, Browser: ids.parseOptional(p.Browser), Role: browser.ParseRole(string(p.Role)), Adopted: p.Adopted, Kept: p.Kept,
		})
		if root, leaked := leakRoots[p.ID]; leaked {
			job.Survivors = append(job.Survivors, model.Survivor{ID: id, Parent: ids.parseOptional(p.Parent), LeakRoot: ids.parse(root)})
		}
	}
	index := r.Index()
	for _, b := range r.Browsers {
		root := index.Process(b.Root)
		job.Browsers = append(job.Browsers, leak.JobBrowser{
			Root: ids.parse(b.Root), Family: browser.ParseFamily(b.Family), Executable: root.Executable,
			Profile: *cmp.Or(b.Profile, new("")), Truncated: root.ArgvTruncated, UID: root.UID,
		})
	}
	return job, ids.err
}

func survivorsInList(list agentapi.SurvivorList) ([]model.Survivor, error) {
	var survivors []model.Survivor
	var ids idParser
	for _, s := range list.Survivors {
		survivors = append(survivors, model.Survivor{
			ID: ids.parse(s.ID), Parent: ids.parseOptional(&s.Parent), LeakRoot: ids.parse(s.LeakRoot),
			Kept: s.Kept, InOtherJob: s.InOtherJob, Marks: s.Marks,
		})
	}
	if ids.err != nil {
		return nil, ids.err
	}
	return survivors, nil
}

// idParser keeps the first error.
type idParser struct{ err error }

func (p *idParser) parse(text string) event.ID {
	id, err := event.ParseID(text)
	p.err = cmp.Or(p.err, err)
	return id
}

func (p *idParser) parseOptional(text *string) event.ID {
	if text == nil || *text == "" {
		return event.ID{}
	}
	return p.parse(*text)
}
