package leak

import (
	"context"
	"fmt"
	"slices"

	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report/findings"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/lineage"
	"github.com/brood/brood/internal/track/model"
)

// Reason says why a member of a job must get no signal.
type Reason uint8

// The reasons.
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
	// InContainer is a process of a container, which only its engine may end.
	InContainer
	// OthersContainer, UnconfirmedRun and KeptInContainer are the reasons not to stop a container.
	OthersContainer
	UnconfirmedRun
	KeptInContainer
)

// Plan decides which of the processes that a job has left may be ended.
type Plan struct {
	job Job
	// browsers is how they looked before any signal. Only a live browser shows
	// what it is, and which directory is its profile.
	browsers []findings.Tree
	leaks    map[event.ID][]event.ID
	// survivors holds each as it was first seen, since its leak's root changes as
	// its ancestors are ended.
	survivors map[event.ID]model.Survivor
	spared    map[event.ID]Reason
	// command is zero unless the whole job is to be ended.
	command event.ID
}

// NewPlan looks at the job's live browsers, to find those that must be spared.
func NewPlan(ctx context.Context, job Job) (*Plan, error) {
	p := &Plan{job: job, leaks: job.Leaks(), survivors: map[event.ID]model.Survivor{}, spared: map[event.ID]Reason{}}
	var err error
	if p.browsers, err = job.liveBrowsers(ctx); err != nil {
		return nil, fmt.Errorf("its browsers could not be read: %w", err)
	}
	for _, m := range job.Running {
		if m.Kept {
			p.spare(m.ID, Kept)
		}
	}
	p.spareBrowsers()
	for _, m := range job.Running {
		if m.Adopted {
			p.spare(m.ID, RanBefore)
		}
	}
	return p, nil
}

// EndJob widens the plan from the leaks of a closed job to all of an open one. Its
// command is ended whatever it is, and the jobs nested in it are not spared.
func (p *Plan) EndJob(command event.ID) {
	p.command = command
	delete(p.spared, command)
}

// spare keeps the first reason that a process is given.
func (p *Plan) spare(id event.ID, why Reason) {
	if why != NoReason && p.spared[id] == NoReason && id != p.command {
		p.spared[id] = why
	}
}

// spareBrowsers spares each desktop or adopted browser whole. What only remains
// of a browser is not spared, as lineage proves that the job left it.
func (p *Plan) spareBrowsers() {
	adopted := map[process.ID]bool{}
	for _, m := range p.job.Running {
		adopted[process.IDOf(m.ID)] = m.Adopted
	}
	// Every member of a live browser's tree gets an entry, NoReason if it may be ended.
	reasons := map[process.ID]Reason{}
	for _, tree := range p.browsers {
		roots := slices.DeleteFunc(slices.Clone(tree.Members), func(m findings.Member) bool { return browser.ParseRole(m.RoleName()) != browser.Browser })
		why := NoReason
		switch {
		case len(roots) == 0:
			continue
		case tree.Desktop:
			why = DesktopBrowser
		case slices.ContainsFunc(roots, func(m findings.Member) bool { return adopted[m.ID] }):
			why = OlderBrowser
		}
		for _, m := range tree.Members {
			reasons[m.ID] = why
		}
	}
	for _, m := range p.job.Running {
		why, isInTree := reasons[process.IDOf(m.ID)]
		if !isInTree {
			why = reasons[process.IDOf(m.Browser)] // For want of better, the model's guess stands.
		}
		p.spare(m.ID, why)
	}
}

// Select divides survivors into those to end and those to spare. It is called
// again as more are born, and never takes back a reason to spare.
func (p *Plan) Select(survivors []model.Survivor) (s Selection) {
	for _, m := range survivors {
		if _, seen := p.survivors[m.ID]; !seen {
			p.survivors[m.ID] = m
		}
		if m.Kept {
			p.spare(m.ID, Kept)
		} else if m.Container != "" {
			p.spare(m.ID, InContainer)
		} else if m.InOtherJob && p.command == (event.ID{}) {
			p.spare(m.ID, InOtherJob)
		}
	}
	for _, m := range survivors {
		if target := p.place(m.ID); p.spared[m.ID] == NoReason {
			s.Targets = append(s.Targets, target)
		}
	}
	for id := range p.spared {
		s.Spared = append(s.Spared, process.IDOf(id))
	}
	return s
}

// place finds a survivor's leak and depth, and spares it if an ancestor is spared.
func (p *Plan) place(id event.ID) Target {
	target := Target{ID: process.IDOf(id)}
	for _, above := range append([]event.ID{id}, slices.Collect(lineage.Ancestors(id, p.survivorAbove))...) {
		// An adopted ancestor is no reason to spare a leak, because the job's own shell may be adopted.
		if why := p.spared[above]; why != RanBefore {
			p.spare(id, why)
		}
		if root := p.survivors[above].LeakRoot; target.Leak == (event.ID{}) && p.leaks[root] != nil {
			target.Leak = root
		}
		target.Depth++
	}
	// A target whose creator was never seen joins the first leak, so that the report tells if it survives.
	if first := slices.IndexFunc(p.job.Survivors, func(m model.Survivor) bool { return !m.Kept }); target.Leak == (event.ID{}) && first >= 0 {
		target.Leak = p.job.Survivors[first].LeakRoot
	}
	return target
}

// survivorAbove returns a survivor's creator or, if that is no survivor, the root of its leak.
func (p *Plan) survivorAbove(id event.ID) event.ID {
	m := p.survivors[id]
	for _, above := range [...]event.ID{m.Parent, m.LeakRoot} {
		if _, seen := p.survivors[above]; seen && above != id {
			return above
		}
	}
	return event.ID{}
}

// Spared returns the reasons for which members of a leak were spared, each once.
func (p *Plan) Spared(root event.ID) (reasons []Reason) {
	for _, id := range p.leaks[root] {
		if why := p.spared[id]; why != NoReason && !slices.Contains(reasons, why) {
			reasons = append(reasons, why)
		}
	}
	return reasons
}
