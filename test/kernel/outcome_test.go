package kernel

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit/broodtest"
)

// outcome holds brood's report, and what the scenario's processes said about themselves.
type outcome struct {
	broodtest.Result
	t           *testing.T
	selfReports []selfReport
}

// labelled returns the lines with this label, of which there must be one at least.
func (o outcome) labelled(label string) []selfReport {
	o.t.Helper()
	found := slices.DeleteFunc(slices.Clone(o.selfReports), func(w selfReport) bool { return w.Label != label })
	if len(found) == 0 {
		o.t.Fatalf("no process of the scenario has the label %q", label)
	}
	return found
}

func (o outcome) selfReport(label string) selfReport {
	o.t.Helper()
	return o.labelled(label)[0]
}

// finalSelfReports returns the last line of each process, without the notes.
func (o outcome) finalSelfReports() []selfReport {
	return slices.DeleteFunc(slices.Clone(o.selfReports), func(w selfReport) bool { return w.Note })
}

// record returns the report's entry for a self-report.
func (o outcome) record(w selfReport) report.Process {
	o.t.Helper()
	p, ok := o.find(w)
	if !ok {
		o.t.Fatalf("%s (%d:%d) is not in the report", w.Label, w.PID, w.StartTicks)
	}
	return p
}

func (o outcome) find(w selfReport) (report.Process, bool) {
	for _, p := range o.Processes {
		if p.PID == w.PID && p.StartTicks == w.StartTicks {
			return p, true
		}
	}
	return report.Process{}, false
}

// exit returns how the report says that a process ended.
func (o outcome) exit(w selfReport) report.Exit {
	o.t.Helper()
	exit := o.record(w).Exit
	if exit == nil {
		o.t.Fatalf("%s (%d) has no exit", w.Label, w.PID)
	}
	return *exit
}

func (o outcome) byID() map[string]report.Process {
	o.t.Helper()
	processes := map[string]report.Process{}
	for _, p := range o.Processes {
		if _, taken := processes[p.ID]; taken {
			o.t.Errorf("two processes have the ID %s", p.ID)
		}
		processes[p.ID] = p
	}
	return processes
}

func (o outcome) wantComplete() {
	o.t.Helper()
	if e := o.Evidence; o.Source != "bpf" || !e.Complete || e.LostEvents != 0 || len(e.Reasons) != 0 {
		o.t.Errorf("source %s, evidence %+v; want bpf and complete", o.Source, e)
	}
}

// wantExact checks that the report has the scenario's processes and no others, each
// with its identity, creator, user and end.
func (o outcome) wantExact() {
	o.t.Helper()
	o.wantComplete()
	const form = "%d:%d by %d, user %v: code %v, signal %v, leaked %t"
	var want, got []string
	for _, w := range o.finalSelfReports() {
		var code, signal any
		switch {
		case w.Signal != 0:
			signal = w.Signal
		case !w.Lingers:
			code = w.Code
		}
		want = append(want, fmt.Sprintf(form, w.PID, w.StartTicks, w.Creator, w.UID, code, signal, w.Lingers))
	}
	processes := o.byID()
	for _, p := range o.Processes {
		var creator report.Process
		if p.Parent != nil {
			creator = processes[*p.Parent]
		}
		var exit report.Exit
		if p.Exit != nil {
			exit = *p.Exit
		}
		got = append(got, fmt.Sprintf(form, p.PID, p.StartTicks, creator.PID, value(p.UID), value(exit.Code),
			value(exit.Signal), p.Leaked))
		if p.Adopted || p.ParentInferred {
			o.t.Errorf("%s is adopted or has an inferred parent, though its fork was seen", p.ID)
		}
	}
	slices.Sort(want)
	slices.Sort(got)
	if diff := cmp.Diff(want, got); diff != "" {
		o.t.Errorf("processes (-truth +report):\n%s", diff)
	}
	o.wantCount("processes", o.Totals.Processes, len(want))
}

// wantMemory checks the exit figures and the RSS peak of the processes with these
// labels against their own last reading. With no label it checks all.
func (o outcome) wantMemory(labels ...string) {
	o.t.Helper()
	selfReports := o.finalSelfReports()
	if len(labels) > 0 {
		selfReports = nil
	}
	for _, label := range labels {
		selfReports = append(selfReports, o.labelled(label)...)
	}
	for _, w := range selfReports {
		exit := o.exit(w)
		o.wantBytes(w.Label+"'s RSS at exit", exit.RSSBytes, w.RSS, rssSlack(w.RSS))
		o.wantBytes(w.Label+"'s private memory at exit", exit.PrivateBytes, w.private(), processSlack)
		o.wantBytes(w.Label+"'s RSS peak", o.record(w).PeakRSSBytes, o.highestRSS(w), rssSlack(o.highestRSS(w)))
	}
}

// highestRSS relies on a process that shrinks to take a note before it does.
func (o outcome) highestRSS(of selfReport) (highest uint64) {
	for _, w := range o.selfReports {
		if w.PID == of.PID && w.StartTicks == of.StartTicks {
			highest = max(highest, w.RSS)
		}
	}
	return highest
}

// processSlack is how far one process's figure may be off, and jobSlack the sum
// of a few. Every mistake that a scenario looks for is of 4 MiB or more.
const (
	processSlack = 1 * mib
	jobSlack     = 3 * mib
)

// rssSlack is processSlack, but never so much that an RSS of 0 would pass.
func rssSlack(truth uint64) uint64 { return min(processSlack, truth/2) }

// statusSlack is the slack for a figure from /proc/PID/status. Many kernels show
// their three counters there without the batch of pages that each CPU holds back.
func statusSlack() uint64 {
	cpus := runtime.NumCPU()
	return processSlack + uint64(3*max(32, 2*cpus)*cpus*os.Getpagesize())
}

// wantPeak checks the job's private peak.
func (o outcome) wantPeak(want uint64) {
	o.t.Helper()
	o.wantBytes("the job's private peak", o.Totals.PeakPrivateBytes, want, jobSlack)
}

func (o outcome) wantBytes(what string, got *uint64, want, slack uint64) {
	o.t.Helper()
	if got == nil {
		o.t.Errorf("%s is unknown, want %d KiB", what, want/kib)
	} else if max(*got, want)-min(*got, want) > slack {
		o.t.Errorf("%s is %d KiB, want %d ± %d", what, *got/kib, want/kib, slack/kib)
	}
}

func (o outcome) wantCount(what string, got, want int) {
	o.t.Helper()
	if got != want {
		o.t.Errorf("%s: %d, want %d", what, got, want)
	}
}

// value returns what p points to, or nil.
func value[T any](p *T) any {
	if p == nil {
		return nil
	}
	return *p
}
