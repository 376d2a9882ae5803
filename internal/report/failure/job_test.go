package failure_test

import (
	"fmt"
	"strings"
	"syscall"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/failure"
)

// A job builds a report. A process's ID is its name, with a suffix such as "#2" to tell it from others.
type job struct{ report.Report }

// newJob starts with a command that has run from 0 to end. A negative status is a signal.
func newJob(name string, end report.Millis, status int) *job {
	j := &job{report.Report{Source: "bpf", Evidence: report.Evidence{Complete: true}}}
	j.Job = report.Job{Root: name, Status: new(max(status, -status))}
	return j.run("", name, 0, end, status)
}

const (
	segv = -int(syscall.SIGSEGV)
	kill = -int(syscall.SIGKILL)
	term = -int(syscall.SIGTERM)
	pipe = -int(syscall.SIGPIPE)
)

func (j *job) run(parent, id string, start, end report.Millis, status int) *job {
	name, _, _ := strings.Cut(id, "#")
	p := report.Process{
		ID: id, PID: len(j.Processes) + 1, Started: start, Exit: &report.Exit{At: &end, Code: &status},
		Program: &report.Program{Name: name, Label: name, Executable: "/bin/" + name},
	}
	if parent != "" {
		p.Parent = &parent
	}
	if status < 0 {
		p.Exit = &report.Exit{At: &end, Signal: new(-status)}
	}
	j.Processes = append(j.Processes, p)
	if status == segv {
		j.died(id, report.Fault)
	}
	return j
}

func (j *job) died(id string, cause report.Cause) *job {
	j.Deaths = append(j.Deaths, report.Death{Process: id, Cause: cause})
	return j
}

// with changes the process that was added last.
func (j *job) with(change func(*report.Process)) *job {
	change(&j.Processes[len(j.Processes)-1])
	return j
}

func inBrowser(role report.Role) func(*report.Process) {
	return func(p *report.Process) {
		p.Browser = new("chrome")
		p.Role = role
	}
}

func sentBy(pid int) func(*report.Process) {
	return func(p *report.Process) { p.Exit.Sender = &report.Sender{PID: pid} }
}

func startedIn(mark string) func(*report.Process) { return func(p *report.Process) { p.Mark = mark } }

func (j *job) refused(id string, first, last report.Millis) *job {
	j.Limits = append(j.Limits, report.Refusal{Resource: report.DiskResource, Process: id, At: first, LastAt: last})
	return j
}

// try adds a span to a test. A second one is a retry.
func (j *job) try(worker, name string, start, end report.Millis, outcome string) *job {
	span := report.Span{Process: &worker, Started: start, Ended: end, Outcome: &outcome}
	for i := range j.Marks {
		if m := &j.Marks[i]; m.Name == name {
			m.Spans = append(m.Spans, span)
			*m.Retries++
			return j
		}
	}
	j.Marks = append(j.Marks, report.Mark{Name: name, Kind: report.TestMark, Retries: new(0), Spans: []report.Span{span}})
	return j
}

// origin returns words such as "jest in a after sh, limit 0".
func (j *job) origin() string {
	f := failure.Find(&j.Report)
	if f == nil {
		return "none"
	}
	words := f.Process
	if f.Outlived {
		words += " (outlived)"
	}
	if f.Mark != "" {
		words += " in " + f.Mark
	}
	if f.After != "" {
		words += " after " + f.After
	}
	if f.Limit != nil {
		words += fmt.Sprint(", limit ", *f.Limit)
	}
	return words
}
