package leak

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/docker"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/findings"
	"github.com/brood/brood/internal/track/lineage"
)

// Reason says why a member of a job must not be signalled, or why a container must not be stopped.
type Reason uint8

const (
	NoReason Reason = iota
	// Kept is a process that --keep names, or a descendant of one.
	Kept
	// RanBefore is a process that is older than the job.
	RanBefore
	// InOtherJob is a member of an open job that does not enclose this one.
	InOtherJob
	// OlderBrowser is a member of a browser that is older than the job.
	OlderBrowser
	// DesktopBrowser is a member of a browser that may be a person's.
	DesktopBrowser
	// InContainer is a process of a container, which only the container's engine may terminate.
	InContainer
	// OthersContainer is a container that the job did not start.
	OthersContainer
	// UnconfirmedRun is a container that may have been restarted by another client.
	UnconfirmedRun
	// KeptInContainer is a container with a process that --keep names.
	KeptInContainer
)

// Plan decides which of a job's running processes may be terminated. It starts from the job's report, and learns
// from each list of survivors that is passed to [Plan.Select]. Such a list adds the processes that were born since
// the report, and the reasons to spare that a report does not show. A process that is spared once stays spared.
//
// A Plan is not safe for concurrent use. All string IDs in it are those of the report.
type Plan struct {
	report *report.Report
	index  *report.Index
	// running holds the members that were running at the time of the report, including adopted ones.
	running []*report.Process
	// reported holds the leaked and the kept ones among them.
	reported []agentapi.Survivor
	// leaks maps the root of each leak to its running members.
	leaks map[string][]process.ID
	// browsers is read before any signal, because only a live browser shows its kind and its profile.
	browsers []findings.Tree
	// survivors holds each survivor as it was first seen, because its LeakRoot changes as its ancestors exit.
	survivors map[string]agentapi.Survivor
	spared    map[process.ID]Reason
	// command is zero unless the whole job is to be terminated.
	command process.ID
}

// NewPlan reads the job's live browsers from /proc, to find those that must be spared. The report's processes,
// leaks, browsers and containers must not change while the plan is in use.
func NewPlan(ctx context.Context, r *report.Report) (*Plan, error) {
	p := &Plan{
		report: r, index: r.Index(), leaks: map[string][]process.ID{},
		survivors: map[string]agentapi.Survivor{}, spared: map[process.ID]Reason{},
	}
	p.readMembers()
	var err error
	if p.browsers, err = p.readLiveBrowsers(ctx); err != nil {
		return nil, fmt.Errorf("its browsers could not be read: %w", err)
	}
	for _, m := range p.running {
		if m.Kept {
			p.spare(idOf(m), Kept)
		}
	}
	p.spareBrowsers()
	for _, m := range p.running {
		if m.Adopted {
			p.spare(idOf(m), RanBefore)
		}
	}
	return p, nil
}

func idOf(p *report.Process) process.ID { return process.ID{PID: p.PID, StartTicks: p.StartTicks} }

func (p *Plan) readMembers() {
	r := p.report
	type place struct{ leakRoot, container string }
	places := map[string]place{}
	for _, l := range r.Leaks {
		at := place{leakRoot: l.Root}
		if c := r.ContainerOf(&l, p.index); c != nil {
			at.container = c.ID
		}
		for _, member := range l.Members {
			places[member] = at
		}
	}
	for i := range r.Processes {
		m := &r.Processes[i]
		if m.Exit != nil {
			continue
		}
		p.running = append(p.running, m)
		at, leaked := places[m.ID]
		if leaked {
			p.leaks[at.leakRoot] = append(p.leaks[at.leakRoot], idOf(m))
		}
		// A kept member is listed too, so that its later children are spared even after it has exited.
		if leaked || m.Kept {
			p.reported = append(p.reported, agentapi.Survivor{
				ID: m.ID, PID: m.PID, StartTicks: m.StartTicks, Parent: *cmp.Or(m.Parent, new(string)),
				LeakRoot: cmp.Or(at.leakRoot, m.ID), Kept: m.Kept, Container: cmp.Or(m.Container, at.container),
			})
		}
	}
}

// Reported returns the survivors that the report lists. The caller must not modify them.
func (p *Plan) Reported() []agentapi.Survivor { return p.reported }

// Leaks returns the report's leaks that have a running member.
func (p *Plan) Leaks() []report.Leak {
	return slices.DeleteFunc(slices.Clone(p.report.Leaks), func(l report.Leak) bool { return p.leaks[l.Root] == nil })
}

// IncludeWholeJob widens the plan from the leaks of a closed job to all members of an open one. The command is
// then terminated even if there is a reason to spare it, and so are the members of nested jobs.
func (p *Plan) IncludeWholeJob(command process.ID) {
	p.command = command
	delete(p.spared, command)
}

// SpareMonitors spares every process that may be the monitor of a Podman container. It is for when no current list
// of survivors is available: a report ties a monitor to its container only if that container has leaked members.
func (p *Plan) SpareMonitors() {
	for _, m := range p.running {
		if p.report.Job.ContainerTracking != "" && docker.IsMonitor(m.Names()) {
			p.spare(idOf(m), InContainer)
		}
	}
}

// spare keeps the first reason that a process is given.
func (p *Plan) spare(id process.ID, why Reason) {
	if why != NoReason && p.spared[id] == NoReason && id != p.command {
		p.spared[id] = why
	}
}

// Select divides the survivors into those to terminate and those to spare. It is called again as more are born.
func (p *Plan) Select(survivors []agentapi.Survivor) (s Selection) {
	for _, m := range survivors {
		if _, seen := p.survivors[m.ID]; !seen {
			p.survivors[m.ID] = m
		}
		switch id := SurvivorID(m); {
		case m.Kept:
			p.spare(id, Kept)
		case m.Container != "":
			p.spare(id, InContainer)
		case m.InOtherJob && p.command == (process.ID{}):
			p.spare(id, InOtherJob)
		}
	}
	for _, m := range survivors {
		target := p.followAncestors(m)
		if p.spared[target.ID] == NoReason {
			s.Targets = append(s.Targets, target)
		}
	}
	s.Spared = slices.Collect(maps.Keys(p.spared))
	return s
}

// SurvivorID returns the identity of a survivor in /proc.
func SurvivorID(s agentapi.Survivor) process.ID {
	return process.ID{PID: s.PID, StartTicks: s.StartTicks}
}

// followAncestors finds a survivor's leak and depth, and spares it if one of its ancestors is spared.
func (p *Plan) followAncestors(m agentapi.Survivor) Target {
	target := Target{ID: SurvivorID(m)}
	for _, id := range slices.AppendSeq([]string{m.ID}, lineage.Ancestors(m.ID, p.survivorAbove)) {
		above := p.survivors[id]
		// An adopted ancestor is no reason to spare a leak, because the job's own shell may be adopted.
		if why := p.spared[SurvivorID(above)]; why != RanBefore {
			p.spare(target.ID, why)
		}
		if target.Leak == "" && p.leaks[above.LeakRoot] != nil {
			target.Leak = above.LeakRoot
		}
		target.Depth++
	}
	// A target whose creator was never seen joins the first leak, so that the report says if it survives.
	first := slices.IndexFunc(p.reported, func(m agentapi.Survivor) bool { return !m.Kept })
	if target.Leak == "" && first >= 0 {
		target.Leak = p.reported[first].LeakRoot
	}
	return target
}

// survivorAbove returns a survivor's creator or, if that is not a survivor, the root of its leak.
func (p *Plan) survivorAbove(id string) string {
	m := p.survivors[id]
	for _, above := range [...]string{m.Parent, m.LeakRoot} {
		if _, seen := p.survivors[above]; seen && above != id {
			return above
		}
	}
	return ""
}

// Spared returns the distinct reasons for which members of a leak were spared.
func (p *Plan) Spared(root string) (reasons []Reason) {
	for _, id := range p.leaks[root] {
		if why := p.spared[id]; why != NoReason && !slices.Contains(reasons, why) {
			reasons = append(reasons, why)
		}
	}
	return reasons
}

// ContainersToStop returns the leaked containers that are not spared.
func (p *Plan) ContainersToStop() []report.Container {
	isSpared := func(c report.Container) bool { return p.ContainerSpared(&c) != NoReason }
	return slices.DeleteFunc(slices.Clone(p.report.Containers), isSpared)
}

// ContainerSpared returns the reason not to stop a container, or NoReason.
func (p *Plan) ContainerSpared(c *report.Container) Reason {
	switch {
	case !c.Leaked:
		return OthersContainer
	case c.Unconfirmed:
		return UnconfirmedRun
	case slices.ContainsFunc(p.running, func(m *report.Process) bool { return m.Kept && m.Container == c.ID }):
		return KeptInContainer
	}
	return NoReason
}
