package build

import (
	"slices"
	"syscall"
	"time"

	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/track/engine"
	"github.com/brood/brood/procfs"
)

// Placeholder returns the report on a job whose evidence was lost together with the agent. Every figure in it is
// unknown. root may be nil.
func Placeholder(id string, startedAt time.Time, root *report.Process, reason string) *report.Report {
	r := &report.Report{
		Schema: report.Schema, Source: string(engine.BPF), Evidence: report.Evidence{Reasons: []string{reason}},
		Job: report.Job{ID: id, StartedAt: startedAt.UTC()}, Host: thisHost(),
	}
	setOnlyProcess(r, root)
	return r
}

func setOnlyProcess(r *report.Report, root *report.Process) {
	if root != nil {
		r.Job.Root = root.ID
		r.Totals.Processes = 1
		r.Processes = []report.Process{*root}
	}
}

// ReadRoot describes a job's root process from /proc, for a [Placeholder]. It returns nil if the process cannot be
// read.
func ReadRoot(pid int) *report.Process {
	stat, status, err := process.Inspect(procfs.Member{PID: pid})
	if err != nil {
		return nil
	}
	id := process.IDFromStat(stat)
	running, _ := program.Read(id) // If this fails, the root has no name.
	return &report.Process{
		ID: id.Event().String(), PID: pid, StartTicks: id.StartTicks,
		Program: &report.Program{
			Name: running.Name, Executable: running.Executable, Script: running.Script, UID: &status.UID,
		},
	}
}

// Command is what `brood run` has observed of its command without the agent's help.
type Command struct {
	// Root is from [ReadRoot], and may be nil.
	Root *report.Process
	// Status is nil if the exit was not observed. Duration is the time from the start to the exit.
	Status   *syscall.WaitStatus
	Duration time.Duration
}

// AddCommand completes a report that the agent closed before the command exited. It leaves other reports unchanged.
func AddCommand(r *report.Report, c Command) {
	root := r.Index().Process(r.Job.Root)
	if hasExitStatus(root) {
		return
	}
	if r.Evidence.Complete {
		addGap(r, "the job was stopped on the agent while its command ran")
	}
	if len(r.Processes) == 0 && c.Root != nil {
		setOnlyProcess(r, c.Root)
		root = &r.Processes[0]
	}
	if c.Status != nil {
		root.Now = nil
		root.Exit = &report.Exit{At: new(report.MillisOf(c.Duration))}
		root.Exit.Code, root.Exit.Signal = CodeAndSignal(*c.Status)
	}
	r.Job.Duration = max(r.Job.Duration, report.MillisOf(c.Duration))
}

func hasExitStatus(p *report.Process) bool {
	return p.Exit != nil && (p.Exit.Code != nil || p.Exit.Signal != nil)
}

// AddSyncFailure records that the tracker could not read the command's exit before brood collected it. The evidence
// becomes incomplete only if that exit is really missing from the report.
func AddSyncFailure(r *report.Report, err error) {
	if !hasExitStatus(r.Index().Process(r.Job.Root)) {
		addGap(r, "the command's exit was not recorded, so a crash may be missing: "+err.Error())
	}
}

// CodeAndSignal returns either the exit code of a process, or the signal that ended it.
func CodeAndSignal(status syscall.WaitStatus) (code, signal *int) {
	if status.Signaled() {
		return nil, new(int(status.Signal()))
	}
	return new(status.ExitStatus()), nil
}

// FromLastSnapshot is like [Placeholder], but keeps the figures of an earlier report on the open job.
func FromLastSnapshot(last *report.Report, reason string) *report.Report {
	r := *last
	r.Processes = slices.Clone(last.Processes)
	r.Warnings = slices.Clone(last.Warnings)
	r.Evidence.Reasons = slices.Clone(last.Evidence.Reasons)

	r.Job.Open = false
	r.Stuck = nil
	addGap(&r, reason)
	warn(&r, "the figures cover only the job's first %s", last.Job.Duration)
	r.Totals.RSSBytes, r.Totals.PrivateBytes, r.Totals.SharedBytes = nil, nil, nil
	for i := range r.Processes {
		if p := &r.Processes[i]; p.Exit == nil {
			p.Now = nil
			if !(process.ID{PID: p.PID, StartTicks: p.StartTicks}).MayBeAlive() {
				p.Exit = new(report.Exit)
			}
		}
	}
	return &r
}
