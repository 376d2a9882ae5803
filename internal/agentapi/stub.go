package agentapi

import (
	"path"
	"time"

	"github.com/brood/brood/internal/engine"
	"github.com/brood/brood/internal/event"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/build"
	"github.com/brood/brood/procfs"
)

// Stub returns the report on a job whose evidence went down with the agent.
// Every figure is unknown. root may be nil.
func Stub(id string, startedAt time.Time, root *report.Process, reason string) *report.Report {
	r := &report.Report{
		Schema: report.Schema, Source: string(engine.BPF), Evidence: report.Evidence{Reasons: []string{reason}},
		Job: report.Job{ID: id, StartedAt: startedAt.UTC()}, Host: build.ThisHost(),
	}
	if root != nil {
		r.Job.Root, r.Totals.Processes, r.Processes = root.ID, 1, []report.Process{*root}
	}
	return r
}

// StubRoot describes a process by what /proc shows of it.
func StubRoot(pid int) (*report.Process, error) {
	process, err := procfs.Default().Open(procfs.Member{PID: pid})
	if err != nil {
		return nil, err
	}
	defer process.Close()
	stat, err := process.Stat()
	if err != nil {
		return nil, err
	}
	status, err := process.Status()
	if err != nil {
		return nil, err
	}
	// Not the name in stat, which a title may have filled with arguments.
	program := &report.Program{UID: &status.UID}
	if executable, err := process.Executable(); err == nil {
		program.Name, program.Executable = path.Base(executable), executable
	}
	const tick = 10 * time.Millisecond
	id := event.ID{PID: pid, Start: event.Time(time.Duration(stat.StartTicks) * tick)}
	return &report.Process{ID: build.ProcessID(id), PID: pid, StartTicks: stat.StartTicks, Program: program}, nil
}
