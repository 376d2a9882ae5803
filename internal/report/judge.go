package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/text"
)

const (
	// gateProcesses bounds Gate.Processes, and namedProcesses its message.
	gateProcesses  = 20
	namedProcesses = 3
)

// Limits are the gates that a user asked for. The zero value has none.
type Limits struct {
	// MaxMemory is bytes of private and shared memory, and MaxPeak and
	// MaxRenderer are private bytes. Reaching a limit is allowed.
	MaxMemory, MaxPeak, MaxRenderer                          *uint64
	FailOnLeak, FailOnCrash, FailOnAnyCrash, RequireComplete bool
}

// Judge replaces r.Gates, and reports whether one failed. A limit that was
// exceeded fails on any evidence. One that was kept is unproven on incomplete
// evidence, or if the job is open or brood stopped it. An unproven gate fails
// the gate "require-complete".
func (l Limits) Judge(r *Report) (failed bool) {
	r.Gates = []Gate{}
	if l.MaxMemory != nil {
		r.Gates = append(r.Gates, judgeMemory(r, *l.MaxMemory))
	}
	if l.MaxPeak != nil {
		r.Gates = append(r.Gates, judgePeak(r, *l.MaxPeak))
	}
	if l.MaxRenderer != nil {
		r.Gates = append(r.Gates, judgeRenderers(r, *l.MaxRenderer))
	}
	if l.FailOnLeak {
		r.Gates = append(r.Gates, judgeLeaks(r))
	}
	if l.FailOnCrash {
		r.Gates = append(r.Gates, judgeCrashes(r))
	}
	if l.FailOnAnyCrash {
		r.Gates = append(r.Gates, judgeDeaths(r))
	}
	for i := range r.Gates {
		switch gate := &r.Gates[i]; {
		case gate.Verdict != Passed:
		case !r.Evidence.Complete:
			gate.MarkUnproven("the evidence is incomplete")
		case r.Job.Open:
			gate.MarkUnproven("the job is still open")
		case r.Job.CutShort() != "":
			gate.MarkUnproven("the job " + r.Job.CutShort())
		case r.Job.ContainerTracking.FallsShort():
			gate.MarkUnproven("the job " + r.Job.UncountedWork())
		case r.Job.UncountedWork() != "":
			gate.Message += "; but the job " + r.Job.UncountedWork()
		}
	}
	if l.RequireComplete {
		r.Gates = append(r.Gates, judgeEvidence(r))
	}
	return slices.ContainsFunc(r.Gates, func(g Gate) bool { return g.Verdict == Failed })
}

// markFailed fails the gate, and names the first of the processes that caused it.
func (g *Gate) markFailed(causes []*Process, total int, describe func(int, *Process) string) {
	g.Verdict = Failed
	var names []string
	for i, p := range causes {
		g.Processes = append(g.Processes, p.ID)
		if i < namedProcesses {
			names = append(names, describe(i, p))
		}
	}
	if len(names) == 0 {
		return
	}
	if more := total - len(names); more > 0 {
		names = append(names, "and "+text.Count(more, "other", "others"))
	}
	g.Message += ": " + strings.Join(names, "; ")
}

func describeAgainstLimit(value, limit uint64) string {
	if value > limit {
		return fmt.Sprintf("%s, %s over the limit of %s", text.Bytes(value), text.Bytes(value-limit), text.Bytes(limit))
	}
	return fmt.Sprintf("%s, within the limit of %s", text.Bytes(value), text.Bytes(limit))
}

func withPeak(_ int, p *Process) string {
	return p.TitleWithPID() + " " + text.MaybeBytes(p.PeakPrivateBytes) + p.PeakedIn()
}

func judgeRenderers(r *Report, limit uint64) Gate {
	gate := Gate{Name: "max-renderer", Verdict: Passed, Limit: limit}
	gate.Message = "no renderer was seen over the limit of " + text.Bytes(limit)
	if top, _ := r.Heaviest(1, (*Process).IsRenderer); len(top) > 0 && top[0].PeakPrivateBytes != nil {
		gate.Value = top[0].PeakPrivateBytes
	}
	for _, f := range r.Folded {
		if HeavierFirst(f.RendererPeakBytes, gate.Value) < 0 {
			gate.Value = f.RendererPeakBytes
		}
	}
	if gate.Value != nil {
		gate.Message = "the heaviest renderer peaked at " + describeAgainstLimit(*gate.Value, limit)
	}
	over, total := r.Heaviest(gateProcesses, func(p *Process) bool {
		return p.IsRenderer() && p.PeakPrivateBytes != nil && *p.PeakPrivateBytes > limit
	})
	_, unknown := r.Heaviest(0, func(p *Process) bool { return p.IsRenderer() && p.PeakPrivateBytes == nil })
	switch {
	case total > 0:
		gate.markFailed(over, total, withPeak)
	case gate.Value != nil && *gate.Value > limit:
		gate.Verdict = Failed
		gate.Message += ": one of the folded processes"
	case unknown > 0:
		gate.MarkUnproven("the peak of " + text.Count(unknown, "renderer", "renderers") + " is unknown")
	default:
		gate.doubtSingleProcess(r)
		gate.doubtOlderTracker(r)
	}
	return gate
}

// doubtSingleProcess is for a browser that renders in its main process, which is over the limit.
func (g *Gate) doubtSingleProcess(r *Report) {
	over, _ := r.Heaviest(1, func(p *Process) bool {
		return p.Role == "browser" && program.Command(p.Flags).Has("single-process") && (p.PeakPrivateBytes == nil || *p.PeakPrivateBytes > g.Limit)
	})
	if len(over) > 0 {
		g.MarkUnproven(over[0].TitleWithPID() + " renders in its own process, and peaked at " + text.MaybeBytes(over[0].PeakPrivateBytes))
	}
}

// doubtOlderTracker is for a report from before deaths were counted, when only Chromium was known.
func (g *Gate) doubtOlderTracker(r *Report) {
	if r.Totals.Deaths != nil || g.Verdict != Passed {
		return
	}
	unknown, _ := r.Heaviest(1, func(p *Process) bool {
		return p.Program != nil && (browser.Firefox.IsCommonName(p.Name) || browser.WebKit.IsCommonName(p.Name))
	})
	if len(unknown) > 0 {
		g.MarkUnproven("the brood or agent that tracked the job is too old to know " + unknown[0].Title() + " for a browser")
	}
}

func judgeLeaks(r *Report) Gate {
	gate := countGate("fail-on-leak", r.Totals.Leaked, "leaked")
	if r.Totals.Leaked > 0 {
		leaks, index := r.HeaviestLeaks(), r.Index()
		var roots []*Process
		for _, leak := range leaks[:min(len(leaks), gateProcesses)] {
			roots = append(roots, index.Process(leak.Root))
		}
		gate.markFailed(roots, len(leaks), func(i int, _ *Process) string {
			return r.LeakLabel(&leaks[i], index) + InMark(leaks[i].Mark)
		})
	} else if c := r.LeakedContainer(); c != nil {
		gate.Verdict, gate.Value, gate.Message = Failed, new(uint64(1)), c.Title()+" leaked: Docker keeps restarting it"
	} else if c := r.UnconfirmedContainer(); c != nil {
		gate.MarkUnproven(c.Title() + " may run again by its restart policy")
	}
	return gate
}

func judgeCrashes(r *Report) Gate {
	gate := countGate("fail-on-crash", r.Totals.Crashed, "crashed")
	if r.Totals.Crashed > 0 {
		crashed, _ := r.Heaviest(gateProcesses, func(p *Process) bool { return p.Crashed })
		gate.markFailed(crashed, r.Totals.Crashed, func(_ int, p *Process) string {
			if i := slices.IndexFunc(r.Deaths, func(d Death) bool { return d.Process == p.ID }); i >= 0 {
				return p.TitleWithPID() + " " + r.Deaths[i].Fate(p)
			}
			return p.TitleWithPID() + " " + p.Fate() + p.PeakedIn()
		})
	}
	gate.doubtOlderTracker(r)
	return gate
}

func countGate(name string, count int, verb string) Gate {
	gate := Gate{Name: name, Verdict: Passed, Value: new(uint64(max(count, 0))), Message: "no process " + verb}
	if count > 0 {
		gate.Message = text.Count(count, "process", "processes") + " " + verb + ", over the limit of 0"
	}
	return gate
}

func judgeEvidence(r *Report) Gate {
	gate := Gate{Name: "require-complete", Verdict: Failed, Value: new(r.Evidence.LostEvents)}
	unproven := slices.IndexFunc(r.Gates, func(g Gate) bool { return g.Verdict == Unproven })
	switch {
	case !r.Evidence.Complete:
		gate.Message = "the evidence is incomplete: " + r.Evidence.Why()
	case unproven >= 0:
		gate.Message = r.Gates[unproven].Name + " is unproven"
	default:
		gate.Verdict, gate.Message = Passed, "the evidence is complete"
	}
	return gate
}
