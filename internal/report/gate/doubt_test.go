package gate_test

import (
	"strings"
	"testing"

	"github.com/brood/brood/internal/estimate"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/gate"
	"github.com/brood/brood/internal/report/reporttest"
)

type edit = func(*report.Report)

func polled(r *report.Report) {
	r.Source = "procfs"
	r.Evidence = report.Evidence{Reasons: []string{"/proc was polled"}}
	r.Resolution.Memory = report.Sampled
	reporttest.SetPeak(r, 550, 600, 0, estimate.DoubtSampled)
}

func hasGap(r *report.Report) {
	r.Evidence.Complete = false
	r.Evidence.Reasons = append(r.Evidence.Reasons, "1 event lost")
}

func usedDaemon(r *report.Report) {
	r.Job.DaemonClients = []string{"gradle"}
	r.Totals.RemoveUpperEnd(r.Job.UncountedDoubt())
}

func stoppedBy(cause report.StopCause) edit {
	return func(r *report.Report) { r.Job.Stopped = &report.Stopped{Cause: cause, Signal: new(15)} }
}

// endedWith gives the job a status, and one of its processes a fatal signal.
func endedWith(status, process, signal int) edit {
	return func(r *report.Report) {
		r.Job.Status = &status
		r.Processes[process].Exit = &report.Exit{Signal: &signal}
	}
}

// outcomes has a word for each gate. An unproven gate that does not fail the build is "excused".
func outcomes(gates []report.Gate) string {
	var words []string
	for _, g := range gates {
		if g.Verdict == report.Unproven && !g.FailsBuild {
			words = append(words, "excused")
		} else {
			words = append(words, string(g.Verdict))
		}
	}
	return strings.Join(words, " ")
}

func TestAGateIsDoubtedOnlyByWhatBearsOnIt(t *testing.T) {
	const (
		none  = "passed passed passed passed"
		peaks = "unproven unproven passed passed"
		all   = "unproven unproven unproven unproven"
	)
	doubt := func(words string) edit { return func(r *report.Report) { r.Totals.AddDoubt(words) } }
	noRenderer := func(r *report.Report) {
		for i := range r.Processes {
			r.Processes[i].Role = ""
		}
	}
	workerKilled := func(r *report.Report) { r.Deaths = []report.Death{{Process: "p4", Cause: report.Killed}} }
	underTimeout := func(r *report.Report) {
		r.Job.Status = new(124)
		r.Processes[0].Name, r.Processes[0].Exit = "timeout", &report.Exit{Code: r.Job.Status}
	}
	overLimit := func(r *report.Report) { reporttest.SetPeak(r, 550, 2000, 0, estimate.DoubtSampled) }
	for name, c := range map[string]struct {
		edits []edit
		// want has the gates on memory, renderers, leaks and crashes.
		want string
		// words are in the last gate's message.
		words string
	}{
		"nothing":          {nil, none, ""},
		"a failed command": {[]edit{endedWith(1, 4, 15)}, none, ""},
		"a high exit code": {[]edit{endedWith(130, 4, 15)}, none, ""},
		"lost events":      {[]edit{hasGap}, all, "incomplete"},
		"a daemon's work":  {[]edit{usedDaemon}, peaks, "the job ran gradle"},
		"a timeout":        {[]edit{stoppedBy(report.StoppedByTimeout)}, all, "--timeout"},
		"an open job":      {[]edit{func(r *report.Report) { r.Job.Open = true }}, all, "still open"},
		"a cancellation":   {[]edit{stoppedBy(report.StoppedBySignal)}, peaks, "was stopped by SIGTERM"},
		"a killed command": {[]edit{endedWith(137, 0, 9)}, peaks, "was ended by SIGKILL"},
		"a shell's 137":    {[]edit{endedWith(137, 4, 9)}, peaks, "was ended by SIGKILL"},
		"a killed worker":  {[]edit{endedWith(1, 4, 9), workerKilled}, "unproven unproven passed failed", "died"},
		"timeout(1)":       {[]edit{underTimeout}, peaks, "was ended by timeout"},
		"no renderer":      {[]edit{noRenderer}, "passed unproven passed passed", ""},

		"polling":      {[]edit{polled}, "excused excused excused excused", "polled"},
		"polled, lazy": {[]edit{polled, doubt("9 MiB " + estimate.GivenBack)}, "excused excused excused excused", ""},
		"polled, too short": {
			[]edit{polled, func(r *report.Report) { r.Totals.PeakMemoryLowerBytes = nil }},
			"excused excused excused excused", "",
		},
		"polled, gap":         {[]edit{polled, hasGap}, all, ""},
		"polled, daemon":      {[]edit{polled, usedDaemon}, "unproven unproven excused excused", "gradle"},
		"polled, other doubt": {[]edit{polled, doubt("another")}, "unproven excused excused excused", ""},
		"polled, over":        {[]edit{polled, overLimit}, "unproven excused excused excused", ""},
		"polled, no renderer": {[]edit{polled, noRenderer}, "excused unproven excused excused", ""},
		"polled, cancelled": {
			[]edit{polled, stoppedBy(report.StoppedBySignal)}, "unproven unproven excused excused", "SIGTERM",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := reporttest.Counted()
			r.Totals.Deaths = new(0)
			for _, edit := range c.edits {
				edit(r)
			}
			limit := uint64(1000 * reporttest.MiB)
			limits := gate.Limits{MaxMemory: &limit, MaxRenderer: &limit, FailOnLeak: true, FailOnCrash: true}
			failed := limits.Judge(r)
			if outcomes(r.Gates) != c.want || failed != strings.Contains(c.want, "unproven") {
				t.Errorf("failed is %v, with %+v; want %s", failed, r.Gates, c.want)
			}
			if message := r.Gates[3].Message; !strings.Contains(message, c.words) {
				t.Errorf("no %q in %q", c.words, message)
			}
			limits.AllowUnproven = true
			if limits.Judge(r) != strings.Contains(c.want, "failed") {
				t.Errorf("--allow-unproven fails: %+v", r.Gates)
			}
			limits.RequireComplete = true
			if failed := limits.Judge(r); failed != (c.want != none) {
				t.Errorf("under --require-complete, failed is %v", failed)
			}
		})
	}
}
