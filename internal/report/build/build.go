// Package build is the only code that writes facts about a job into a report. [Report] converts a snapshot of the
// job. The other functions add what is learned later or elsewhere, such as the result of the clean-up.
package build

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/brood/brood/bpf"
	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/estimate"
	"github.com/brood/brood/internal/linux/child"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/failure"
	"github.com/brood/brood/internal/track/engine"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/evidence"
	"github.com/brood/brood/internal/track/model"
)

// Report converts a snapshot into a report. Its Cost is that of the calling process. [SetEnvironment] adds the
// facts that only the job's client has.
func Report(s *engine.Snapshot) *report.Report {
	b := builder{Snapshot: s, programs: map[programKey]*report.Program{}}
	b.buildProcesses()
	r := &report.Report{
		Schema: report.Schema, Source: string(s.Source),
		Job: b.job(), Host: thisHost(), Totals: b.totals(), Processes: b.processes,
		Deaths: b.deaths(), Leaks: b.leaks(), Timeline: b.timeline(), AtMemoryPeak: b.atMemoryPeak(),
		CPU: b.cpu(), CPUTimeline: b.cpuTimeline(), Marks: b.marks(), Workers: b.workers(), WorkersUnknown: b.workersGap(),
		Containers: b.containers(),
	}
	r.Evidence.Reasons, r.Evidence.LostEvents = evidence.Gaps(s)
	r.Evidence.Complete = len(r.Evidence.Reasons) == 0
	r.Evidence.MarkDoubts = evidence.MarkDoubts(s)
	b.noteEndedContainer(r)
	b.warnAboutDaemons(r)
	b.doubtWhatIsNotCounted(r)
	r.Warnings = append(r.Warnings, evidence.Warnings(s)...)
	warnAboutSampling(r, s.Sampling)
	for _, name := range s.UnmatchedKeep {
		warnAboutKeep(r, name)
	}
	for _, h := range s.AtPeak {
		r.AtPeak = append(r.AtPeak, report.Holder{Process: b.process(h.Process).ID, PrivateBytes: h.Private})
	}
	for _, from := range s.Browsers {
		r.Browsers = append(r.Browsers, b.browser(from))
	}
	for _, z := range s.Zombies {
		r.Zombies = append(r.Zombies, report.Zombie{
			Process: b.process(z.Process).ID, ParentPID: z.ParentPID, ParentName: z.ParentName,
			ParentNamespacePID: z.ParentNesting.PIDIn(s.Namespace),
		})
	}
	for _, f := range s.Folded {
		r.Folded = append(r.Folded, report.Folded{
			Executable: f.Executable, Processes: f.Processes, CPU: ptrIf(f.Timed, report.MillisOf(f.CPU)),
			PeakPrivateBytes: ptrIf(f.Measured, f.PeakPrivate), RendererPeakBytes: ptrIf(f.RendererPeak > 0, f.RendererPeak),
		})
	}
	r.Resolution.StepBytes = ptrIf(s.Source == engine.BPF, uint64(bpf.StepBytes))
	r.Resolution.Interval = ptrIf(s.Source == engine.Procfs, report.MillisOf(s.Interval))
	r.Resolution.Memory = b.method()
	b.addSignals(r)
	b.addLimits(r)
	r.Failure = failure.Find(r)
	r.Cost = ownCost()
	return r
}

type builder struct {
	*engine.Snapshot
	// processes has the same order as the snapshot's Processes.
	processes   []report.Process
	programs    map[programKey]*report.Program
	spareMillis []report.Millis
}

// ptrIf returns a pointer to the value if it is known, and otherwise nil.
func ptrIf[T any](known bool, value T) *T {
	if !known {
		return nil
	}
	return new(value)
}

// since converts a time of the model into the time since the job's start.
func (b *builder) since(t event.Time) report.Millis {
	return report.MillisOf(time.Duration(t - b.Started))
}

func (b *builder) job() report.Job {
	job := report.Job{ID: b.Name, StartedAt: b.StartedAt.UTC(), Duration: b.since(b.Ended), Open: b.Open}
	job.ContainerTracking = b.containerTracking()
	job.DockerUnused = b.ContainersUnseen != nil && !b.missesDockersWork()
	if b.Root == (event.ID{}) {
		return job
	}
	job.Root = b.process(b.Root).ID
	if exit := b.Processes[b.Index(b.Root)].Exit; exit.Observed {
		job.Status = new(child.ShellStatus(exit.Status))
	}
	return job
}

func (b *builder) totals() report.Totals {
	peak := b.Peak
	t := report.Totals{
		Processes: b.Total, Crashed: b.Crashed, OOMKilled: b.OOMKilled, Deaths: new(b.TotalDeaths),
		PeakRSSBytes: ptrIf(peak.Known, peak.RSS), PeakPrivateBytes: ptrIf(peak.Known, peak.Private),
		PeakPrivateUpperBytes: ptrIf(peak.Known, peak.Upper), PeakAt: ptrIf(peak.Known, b.since(peak.At)),
		MemoryPeak: b.memoryPeak(peak), SharedBytes: b.sharedNow(),
	}
	if peak.Known {
		r := evidence.PeakRange(b.Snapshot)
		t.PeakMemoryLowerBytes, t.PeakMemoryUpperBytes, t.PeakMemoryDoubts = &r.Lower, r.Upper, r.Doubts
	}
	t.Timing = b.timing(b.CPU.Time, b.Duration())

	var running []event.ID
	for i := range b.Processes {
		p := &b.Processes[i]
		if p.Leaked {
			t.Leaked++
		}
		if !p.Ended {
			running = append(running, p.ID)
		}
	}
	t.RSSBytes, t.PrivateBytes, _ = b.SumMemory(running)
	return t
}

// doubtWhatIsNotCounted covers the gaps that the report shows and the snapshot's range may not know of.
func (b *builder) doubtWhatIsNotCounted(r *report.Report) {
	if !r.HasMemory() {
		r.Totals.RemoveUpperEnd(estimate.DoubtSharedUnknown)
	}
	// The snapshot's range has a doubt of its own if it has lost its upper end to a daemon's client.
	isDoubted := len(b.DaemonClients) > 0 && r.Totals.PeakMemoryUpperBytes == nil
	if doubt := r.Job.UncountedDoubt(); doubt != "" && !isDoubted {
		r.Totals.RemoveUpperEnd(doubt)
	}
}

func (b *builder) browser(from model.Browser) report.Browser {
	peak := from.Peak
	return report.Browser{
		Root: b.process(from.Root).ID, Family: from.Family.String(), Processes: from.Processes,
		Profile:      ptrIf(from.Profile != "", from.Profile),
		PeakRSSBytes: ptrIf(peak.Known, peak.RSS), PeakPrivateBytes: ptrIf(peak.Known, peak.Private),
		PeakAt: ptrIf(peak.Known, b.since(peak.At)), MemoryPeak: b.memoryPeak(peak),
		Timing: b.timing(from.Time, b.Lifetime(&b.Processes[b.Index(from.Root)])),
	}
}

func (b *builder) leaks() []report.Leak {
	var leaks []report.Leak
	trees := model.LeaksAmong(b.Survivors)
	for _, id := range slices.SortedFunc(maps.Keys(trees), event.ID.Compare) {
		root := b.process(id)
		leak := report.Leak{Root: root.ID, Owner: root.Parent, Mark: root.Mark, Outcome: report.Left}
		for _, member := range trees[id] {
			leak.Members = append(leak.Members, b.process(member).ID)
		}
		leak.RSSBytes, leak.PrivateBytes, leak.SharedBytes = b.SumMemory(trees[id])
		leaks = append(leaks, leak)
	}
	return leaks
}

func (b *builder) timeline() []report.Sample {
	samples := make([]report.Sample, len(b.Timeline))
	for i, s := range b.Timeline {
		byRole := map[string]uint64{}
		for role, private := range s.ByRole {
			if private > 0 {
				byRole[browser.Role(role).Label()] = private
			}
		}
		byLabel := map[string]uint64{}
		for slot, private := range s.ByLabel {
			if private > 0 {
				byLabel[b.Labels[slot]] = private
			}
		}
		samples[i] = report.Sample{
			At: b.since(s.At), Processes: s.Processes, RSSBytes: s.RSS, PrivateBytes: s.Private,
			SharedBytes: ptrIf(b.SharedKnown(), s.Shared), ByRole: byRole, ByLabel: byLabel,
		}
	}
	return samples
}

// warn adds a warning, unless the report has it already.
func warn(r *report.Report, format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(r.Warnings, warning) {
		r.Warnings = append(r.Warnings, warning)
	}
}

// addGap marks the evidence as incomplete, for the given reason. What brood missed may have used any amount of memory.
func addGap(r *report.Report, reason string) {
	r.Evidence.Complete = false
	r.Evidence.Reasons = append(r.Evidence.Reasons, reason)
	r.Totals.RemoveUpperEnd(estimate.DoubtIncomplete)
}
