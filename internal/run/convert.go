package run

import (
	"cmp"
	"context"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/leak"
	"github.com/brood/brood/internal/reap"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model"
)

// jobInReport takes from a report what clean-up needs.
func jobInReport(r *report.Report) (leak.Job, error) {
	job := leak.Job{StartedAt: r.Job.StartedAt, Complete: r.Evidence.Complete, Polled: r.Source == string(Procfs)}
	var ids idParser
	index := r.Index()
	inLeak := map[string]model.Survivor{}
	for _, l := range r.Leaks {
		survivor := model.Survivor{LeakRoot: ids.parse(l.Root)}
		if c := r.ContainerOf(&l, index); c != nil {
			survivor.Container = c.ID
		}
		for _, member := range l.Members {
			inLeak[member] = survivor
		}
	}
	containers := map[string]*model.Container{}
	for _, c := range r.Containers {
		containers[c.ID] = &model.Container{ID: c.ID}
	}
	for i := range r.Processes {
		p := &r.Processes[i]
		if p.Exit != nil {
			continue
		}
		id := ids.parse(p.ID)
		job.Running = append(job.Running, model.Process{
			ID: id, Browser: ids.parseOptional(p.Browser), Role: browser.ParseRole(string(p.Role)),
			Adopted: p.Adopted, Kept: p.Kept,
			Container: containers[p.Container],
		})
		if survivor, leaked := inLeak[p.ID]; leaked {
			survivor.ID, survivor.Parent = id, ids.parseOptional(p.Parent)
			job.Survivors = append(job.Survivors, survivor)
		} else if p.Kept {
			job.Survivors = append(job.Survivors, model.Survivor{ID: id, LeakRoot: id, Kept: true})
		}
	}
	for _, b := range r.Browsers {
		root := index.Process(b.Root)
		job.Browsers = append(job.Browsers, leak.JobBrowser{
			Root: ids.parse(b.Root), Family: browser.ParseFamily(b.Family), Executable: root.Executable,
			Profile: *cmp.Or(b.Profile, new("")), Truncated: root.ArgvTruncated, UID: root.UID,
			InContainer: root.Container != "" || root.NamespacePID != 0,
		})
	}
	for _, c := range r.Containers {
		if c.Leaked {
			job.LeakedContainers = append(job.LeakedContainers, leak.JobContainer{
				ID: c.ID, Podman: c.Engine == report.Podman, Restarting: c.Restarting, Unconfirmed: c.Unconfirmed,
			})
		}
	}
	return job, ids.err
}

type survivorsFunc func(context.Context) ([]agentapi.Survivor, error)

func (f survivorsFunc) parsed(ctx context.Context) ([]model.Survivor, error) {
	list, err := f(ctx)
	if err != nil {
		return nil, err
	}
	return survivorsInList(list)
}

func cleanUp(ctx context.Context, c reap.Cleanup, r *report.Report, survivors survivorsFunc) reap.JobResult {
	if !c.Wanted() {
		return reap.JobResult{}
	}
	job, err := jobInReport(r)
	if err != nil {
		return reap.JobResult{Cleanup: c, Blocked: err}
	}
	return c.Run(ctx, job, survivors.parsed)
}

func survivorsInList(list []agentapi.Survivor) ([]model.Survivor, error) {
	var survivors []model.Survivor
	var ids idParser
	for _, s := range list {
		survivors = append(survivors, model.Survivor{
			ID: ids.parse(s.ID), Parent: ids.parseOptional(&s.Parent), LeakRoot: ids.parse(s.LeakRoot),
			Kept: s.Kept, InOtherJob: s.InOtherJob, Marks: s.Marks, Container: s.Container,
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
