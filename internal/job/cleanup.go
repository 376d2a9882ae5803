package job

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rs/zerolog"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/leak"
	"github.com/brood/brood/internal/reap"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// Cleanup says what to do about what a job left behind.
type Cleanup struct{ KillLeaks, RemoveProfiles bool }

// Survivor is a member of the job that runs now, by lineage.
type Survivor = agentapi.Survivor

// Apply ends the report's leaks and removes its browsers' profiles, as far as c
// asks for it, and writes what it observed into r.Leaks and r.Profiles.
//
// survivors is called again and again, for children born meanwhile. It may be
// nil. Without it, or once it has failed, the report and /proc decide. But an
// agent that is there and silent may have other open jobs, so nothing is ended.
// Cancelling ctx does not stop Apply: a cancelled job needs it most.
func (c Cleanup) Apply(ctx context.Context, r *report.Report, survivors func(context.Context) ([]Survivor, error), log zerolog.Logger) {
	if !c.KillLeaks && !c.RemoveProfiles {
		return
	}
	ctx = context.WithoutCancel(ctx)
	s := newSweep(r, survivors, log)
	// Only a live browser can show what it is, and which directory is its profile.
	live, err := s.liveBrowsers(ctx)
	if err != nil {
		live = nil
		s.blind = fmt.Sprintf("its browsers could not be read: %v", err)
	}
	if c.KillLeaks {
		s.spareBrowsers(live)
		s.endLeaks(ctx)
	}
	if c.RemoveProfiles {
		s.removeProfiles(live)
	}
}

// sweep is one run of Apply.
type sweep struct {
	report    *report.Report
	processes map[string]*report.Process
	roots     map[string]bool // of the report's leaks
	survivors func(context.Context) ([]Survivor, error)
	log       zerolog.Logger
	// blind, unless empty, is a reason to touch nothing.
	blind string
	// spared says why a process gets no signal.
	spared map[leak.ID]string
	// members holds every process seen to run after the job, by its id.
	members map[string]Survivor
}

func newSweep(r *report.Report, survivors func(context.Context) ([]Survivor, error), log zerolog.Logger) *sweep {
	s := &sweep{
		report: r, survivors: survivors, log: log, roots: map[string]bool{},
		processes: make(map[string]*report.Process, len(r.Processes)), spared: map[leak.ID]string{}, members: map[string]Survivor{},
	}
	for i := range r.Processes {
		p := &r.Processes[i]
		if s.processes[p.ID] = p; p.Kept {
			s.spared[idOf(p)] = kept
		}
	}
	for _, l := range r.Leaks {
		s.roots[l.Root] = true
	}
	return s
}

func idOf(p *report.Process) leak.ID { return leak.ID{PID: p.PID, StartTicks: p.StartTicks} }

func survivorID(m Survivor) leak.ID { return leak.ID{PID: m.PID, StartTicks: m.StartTicks} }

func (s *sweep) endLeaks(ctx context.Context) {
	var tolls map[string]reap.Toll
	if s.blind == "" && len(s.report.Leaks) > 0 {
		s.spareOtherJobs(ctx)
	}
	if s.blind == "" {
		var order reap.Order
		order.Targets, order.Spared = s.sort(s.reported())
		if len(order.Targets) > 0 {
			order.Update = s.update
			tolls = reap.End(ctx, order)
		}
	}
	for i := range s.report.Leaks {
		l := &s.report.Leaks[i]
		l.Outcome, l.Reason = s.outcome(*l, tolls[l.Root])
		s.log.Debug().Str("root", l.Root).Str("outcome", string(l.Outcome)).Str("reason", l.Reason).Msg("leak")
	}
}

// spareOtherJobs asks before any process is stopped, and so can afford to wait.
func (s *sweep) spareOtherJobs(ctx context.Context) {
	if s.survivors == nil {
		return
	}
	now, err := s.survivors(ctx)
	if errors.Is(err, agentapi.ErrSilent) {
		s.blind = fmt.Sprintf("it may belong to another open job: %v", err)
	}
	for _, m := range now {
		if m.InOtherJob && !m.Kept {
			s.spared[survivorID(m)] = inOtherJob
		}
	}
}

// reported returns the report's leaks as lineage would.
func (s *sweep) reported() []Survivor {
	var all []Survivor
	for _, l := range s.report.Leaks {
		for _, id := range l.Members {
			if p := s.processes[id]; p != nil {
				member := Survivor{ID: id, PID: p.PID, StartTicks: p.StartTicks, LeakRoot: l.Root, Adopted: p.Adopted, Kept: p.Kept}
				if p.Parent != nil {
					member.Parent = *p.Parent
				}
				all = append(all, member)
			}
		}
	}
	return all
}

func (s *sweep) update(ctx context.Context) ([]reap.Target, []leak.ID) {
	if s.survivors == nil {
		return nil, nil
	}
	now, err := s.survivors(ctx)
	if err != nil {
		s.survivors = nil
		s.log.Warn().Msgf("lineage is lost, so a leak that forks while it is ended may leave a child: %v", err)
		return nil, nil
	}
	return s.sort(now)
}

// sort divides survivors into those to end and those to spare.
func (s *sweep) sort(survivors []Survivor) (targets []reap.Target, spared []leak.ID) {
	for _, m := range survivors {
		id := survivorID(m)
		if first, seen := s.members[m.ID]; seen {
			m.LeakRoot = first.LeakRoot // its root changes as its ancestors are ended
		}
		s.members[m.ID] = m
		switch {
		case s.spared[id] != "":
		case m.Kept:
			s.spared[id] = kept
		case m.InOtherJob:
			s.spared[id] = inOtherJob
		case m.Adopted:
			s.spared[id] = ranBefore
		}
	}
	for _, m := range survivors {
		id := survivorID(m)
		target := reap.Target{ID: id}
		target.Tree, target.Depth = s.trace(m.ID)
		if s.spared[id] == "" {
			targets = append(targets, target)
		}
	}
	for id := range s.spared {
		spared = append(spared, id)
	}
	return targets, spared
}

// trace follows a member's creators up to its leak, and passes down a reason to
// spare it. That an ancestor is adopted is none: a job's own shell may be.
func (s *sweep) trace(id string) (root string, depth int) {
	self := s.members[id]
	own := survivorID(self)
	for m, ok := self, true; ok && depth <= len(s.members); m, ok = s.members[m.Parent] {
		if why := s.spared[survivorID(m)]; why != ranBefore && s.spared[own] == "" && why != "" {
			s.spared[own] = why
		}
		if root == "" && s.roots[m.LeakRoot] {
			root = m.LeakRoot
		}
		depth++
	}
	if root == "" && len(s.report.Leaks) > 0 {
		// Its creator came and went unseen. Should it survive, some leak must say so.
		root = s.report.Leaks[0].Root
	}
	return root, depth
}

func (s *sweep) outcome(l report.Leak, toll reap.Toll) (report.Outcome, string) {
	if s.blind != "" {
		return report.Spared, s.blind
	}
	var whys []string
	for _, id := range l.Members {
		if p := s.processes[id]; p == nil {
			whys = append(whys, "the report lacks one of its processes")
		} else if why := s.spared[idOf(p)]; why != "" && why != kept {
			whys = append(whys, why)
		}
	}
	slices.Sort(whys)
	reason := strings.Join(slices.Compact(whys), "; ")
	switch {
	case len(toll.Survivors) > 0:
		return report.Survived, toll.Explain()
	case reason == "":
		return report.Ended, ""
	case toll.Exited > 0:
		reason += fmt.Sprintf("; %s of this tree ended", text.Count(toll.Exited, "other process", "other processes"))
	}
	return report.Spared, reason
}
