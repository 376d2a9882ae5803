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

// Placeholder returns the report on a job whose evidence was lost with the
// agent. Every figure is unknown. root may be nil.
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
		r.Job.Root, r.Totals.Processes, r.Processes = root.ID, 1, []report.Process{*root}
	}
}

// ReadRoot describes a job's root for a [Placeholder], by what /proc shows of
// it. It returns nil if that is nothing.
func ReadRoot(pid int) *report.Process {
	stat, status, err := process.Inspect(procfs.Member{PID: pid})
	if err != nil {
		return nil
	}
	id := process.IDIn(stat)
	running, _ := program.Read(id) // Without it, the root has no name.
	return &report.Process{
		ID: id.Event().String(), PID: pid, StartTicks: id.StartTicks,
		Program: &report.Program{Name: running.Name, Executable: running.Executable, Script: running.Script, UID: &status.UID},
	}
}

// Command is what brood run saw of its command without the agent.
type Command struct {
	// Root is from [ReadRoot], and may be nil.
	Root *report.Process
	// Status is nil if the end was not seen. Duration is the time until then.
	Status   *syscall.WaitStatus
	Duration time.Duration
}

// AddCommand completes a report that the agent closed before the command ended.
// It leaves any other as it is.
func AddCommand(r *report.Report, c Command) {
	root := r.Index().Process(r.Job.Root)
	if exit := root.Exit; exit != nil && (exit.Code != nil || exit.Signal != nil) {
		return
	}
	if r.Evidence.Complete {
		r.Evidence = report.Evidence{Reasons: []string{"the job was stopped on the agent while its command ran"}}
	}
	if len(r.Processes) == 0 && c.Root != nil {
		setOnlyProcess(r, c.Root)
		root = &r.Processes[0]
	}
	if c.Status != nil {
		root.Exit, root.Now = &report.Exit{At: new(report.MillisOf(c.Duration))}, nil
		root.Exit.Code, root.Exit.Signal = CodeAndSignal(*c.Status)
	}
	r.Job.Duration = max(r.Job.Duration, report.MillisOf(c.Duration))
}

// CodeAndSignal returns the one of the two that a process ended with.
func CodeAndSignal(status syscall.WaitStatus) (code, signal *int) {
	if status.Signaled() {
		return nil, new(int(status.Signal()))
	}
	return new(status.ExitStatus()), nil
}

// FromLastLook is a [Placeholder] that keeps what an earlier report on the open job knew.
func FromLastLook(look *report.Report, reason string) *report.Report {
	r := *look
	r.Job.Open, r.Processes = false, slices.Clone(look.Processes)
	r.Evidence = report.Evidence{LostEvents: look.Evidence.LostEvents, Reasons: append(slices.Clone(look.Evidence.Reasons), reason)}
	r.Warnings = append(slices.Clone(look.Warnings), "the figures cover only the job's first "+look.Job.Duration.String())
	r.Totals.RSSBytes, r.Totals.PrivateBytes, r.Totals.SharedBytes = nil, nil, nil
	for i := range r.Processes {
		if p := &r.Processes[i]; p.Exit == nil {
			if p.Now = nil; !(process.ID{PID: p.PID, StartTicks: p.StartTicks}).MayRun() {
				p.Exit = new(report.Exit)
			}
		}
	}
	return &r
}
