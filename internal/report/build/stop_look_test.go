package build

import (
	"testing"

	"github.com/brood/brood/internal/report"
)

// lookAt has one process, and a chain whose mark tells the looks apart.
func lookAt(at report.Millis, name string, state report.State) *report.Report {
	return &report.Report{
		Job: report.Job{Open: true, Duration: at},
		Processes: []report.Process{{
			ID: "1", Timing: report.Timing{CPU: new(report.Millis(10))},
			Now: &report.Now{Activity: report.Activity{State: state}},
		}},
		Stuck: []report.Chain{{Mark: name, Links: []report.Link{{Process: "1"}}}},
	}
}

func TestAStopGetsTheLookThatShowsItsMoment(t *testing.T) {
	waiting := lookAt(9000, "own", report.StateWaiting)
	handling := lookAt(9000, "own", report.StateBusy)
	earlier := lookAt(5000, "earlier", report.StateWaiting)
	addProcess := func(r *report.Report) {
		r.Processes = append(r.Processes, report.Process{ID: "2", Started: 6000, Exit: new(report.Exit)})
	}
	endTest := func(r *report.Report) { r.Marks = []report.Mark{{Spans: []report.Span{{Started: 1, Ended: 6000}}}} }
	compute := func(r *report.Report) { r.Processes[0].CPU = new(report.Millis(3000)) }
	for name, c := range map[string]struct {
		stop    *Stop
		earlier *report.Report
		change  func(*report.Report)
		want    string
	}{
		"a signal to brood alone":     {&Stop{Snapshot: waiting}, earlier, nil, "own"},
		"a signal to the group":       {&Stop{Snapshot: waiting, Shared: true}, earlier, nil, "earlier"},
		"one that is ignored":         {&Stop{Snapshot: waiting, Shared: true}, nil, nil, "own"},
		"one that is being handled":   {&Stop{Snapshot: handling, Shared: true}, nil, nil, ""},
		"a signal to the command":     {nil, earlier, nil, "earlier"},
		"one that it was dying of":    {nil, earlier, func(r *report.Report) { r.Processes[0].Now = nil }, "earlier"},
		"a process has come and gone": {nil, earlier, addProcess, ""},
		"a test has ended":            {nil, earlier, endTest, ""},
		"a process has ended":         {nil, earlier, func(r *report.Report) { r.Job.Stopped.Running = nil }, ""},
		"a process has computed":      {nil, earlier, compute, ""},
		"no stop":                     {nil, earlier, func(r *report.Report) { r.Job.Stopped = nil }, ""},
	} {
		// The process has survived, so the report has its figures already.
		r := &report.Report{Processes: []report.Process{{ID: "1", Now: new(report.Now)}}}
		r.Job = report.Job{Duration: 9010, Stopped: &report.Stopped{At: 9000, Running: []string{"1"}}}
		if c.change != nil {
			c.change(r)
		}
		AddStopLook(r, c.stop, c.earlier)
		got := ""
		if len(r.Stuck) > 0 {
			got = r.Stuck[0].Mark
		}
		if hasState := r.Processes[0].Now.State != ""; got != c.want || hasState != (c.want != "") {
			t.Errorf("%s: the look %q, want %q; the process is %q", name, got, c.want, r.Processes[0].Now.State)
		}
	}
}

func TestAPolledMemberThatTheGroupsSignalEndedWasStillRunning(t *testing.T) {
	for name, c := range map[string]struct {
		toGroup    bool
		started    report.Millis
		exit       report.Exit
		wasRunning bool
	}{
		"it has just vanished":      {true, 10, report.Exit{NoticedAt: new(report.Millis(8990))}, true},
		"only brood got the signal": {false, 10, report.Exit{NoticedAt: new(report.Millis(8990))}, false},
		"it vanished earlier":       {true, 10, report.Exit{NoticedAt: new(report.Millis(8800))}, false},
		"it was brief":              {true, 8970, report.Exit{NoticedAt: new(report.Millis(8990))}, false},
		"it has succeeded":          {true, 10, report.Exit{NoticedAt: new(report.Millis(8990)), Code: new(0)}, false},
	} {
		r := &report.Report{
			Job:       report.Job{Open: true, Duration: 9000},
			Processes: []report.Process{{ID: "1", Program: new(report.Program), Started: c.started, Exit: &c.exit}},
		}
		reason := report.Stopped{Cause: report.StoppedBySignal, Signal: new(15)}
		AddStop(r, Stop{Snapshot: r, Shared: c.toGroup, Reason: reason})
		if got := r.Job.Stopped.Running; (len(got) == 1) != c.wasRunning {
			t.Errorf("%s: %q ran at the stop", name, got)
		}
	}
}
