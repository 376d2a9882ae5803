package kernel

import (
	"math/bits"
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/brood/brood/internal/testkit"
)

// A storm has a root and two workers besides.
const stormCrew = 3

func TestStormLosesNothing(t *testing.T) {
	o := runScenario(t, "storm", strconv.Itoa(stormForks))
	o.wantComplete()
	o.wantCount("processes", o.Totals.Processes, stormForks+stormCrew)
	o.wantCount("entries", len(o.byID()), stormForks+stormCrew)
	o.wantCount("leaked", o.Totals.Leaked, 0)
	for _, p := range o.Processes {
		if p.Exit == nil || value(p.Exit.Code) != 0 {
			t.Fatalf("%s ended with %+v, want code 0", p.ID, p.Exit)
		}
	}
}

func TestMaxProcessesKeepsTotalsExact(t *testing.T) {
	const forks, limit = 1000, 100
	o := start(t, withBPF("--max-processes", strconv.Itoa(limit)), "storm", strconv.Itoa(forks)).finish()
	o.wantComplete()
	o.wantCount("processes", o.Totals.Processes, forks+stormCrew)
	if len(o.Processes) > limit {
		t.Errorf("%d entries, want at most %d", len(o.Processes), limit)
	}
	counted := len(o.Processes)
	for _, folded := range o.Folded {
		counted += folded.Processes
	}
	o.wantCount("entries and folded processes", counted, forks+stormCrew)

	processes := o.byID()
	for _, p := range o.Processes {
		if p.ID == o.Job.Root {
			continue
		}
		if p.Parent == nil || processes[*p.Parent].ID == "" {
			t.Errorf("the parent of %s, %v, is not in the report", p.ID, value(p.Parent))
		}
	}
	o.record(o.selfReport("root"))
}

// ringMiB is the size of brood's ring on this machine.
func ringMiB() int { return 4 << min(bits.Len(uint(runtime.NumCPU()-1)/8), 3) }

// overload runs that scenario, with brood stopped during its storm.
func overload(t *testing.T, execs, marks, forks int) outcome {
	t.Helper()
	p := start(t, withBPF("--grace", "50ms"), "overload", strconv.Itoa(execs), strconv.Itoa(marks), strconv.Itoa(forks))
	p.awaitNote("calm")
	check(t, p.Cmd.Process.Signal(syscall.SIGSTOP))
	testkit.Eventually(t, "brood to stop", func() bool {
		status, err := os.ReadFile("/proc/" + strconv.Itoa(p.Cmd.Process.Pid) + "/status")
		return err == nil && strings.Contains(string(status), "State:\tT")
	})
	p.proceed()
	// An emulated machine needs longer for all of it than a test waits for one note.
	for _, label := range []string{"1", "2", "3", "4", "over"} {
		p.awaitNote(label)
	}
	check(t, p.Cmd.Process.Signal(syscall.SIGCONT))
	p.proceed()
	return p.finish()
}

func TestLongCommandLinesAreCutBeforeAnEventIsLost(t *testing.T) {
	// At 32 KiB each, these would overflow the ring.
	execs := 40 * ringMiB()
	o := overload(t, execs, 0, 0)
	o.wantComplete()
	o.wantCount("processes", o.Totals.Processes, execs+len(o.finalSelfReports()))
	if len(o.Warnings) != 1 || !strings.Contains(o.Warnings[0], "long command lines were cut") {
		t.Errorf("the warnings are %q, want one of the lines that were cut", o.Warnings)
	}
}

func TestLossWhileBroodIsStopped(t *testing.T) {
	// Whole command lines fill half of the ring, and marks, at 3 KiB each, the rest.
	// The forks take what room is left.
	execs, marks, forks := 16*ringMiB(), 170*ringMiB(), 500
	o := overload(t, execs, marks, forks)
	if e := o.Evidence; e.Complete || e.LostEvents == 0 || len(e.Reasons) == 0 {
		t.Fatalf("evidence is %+v, want it incomplete, with a count and a reason", e)
	}
	// Each process that the report lacks has cost an event at least.
	missing := execs + marks + forks + len(o.finalSelfReports()) - o.Totals.Processes
	if missing < 0 || uint64(missing) > o.Evidence.LostEvents {
		t.Errorf("%d processes are missing, and %d events were counted as lost", missing, o.Evidence.LostEvents)
	}
	for _, w := range o.labelled("doomed") {
		if exit := o.exit(w); exit.Code != nil || exit.Signal != nil || exit.RSSBytes != nil {
			t.Errorf("the end of %d was never seen, yet is given as %+v", w.PID, exit)
		}
	}
	alive := map[string]bool{
		o.record(o.selfReport("early daemon")).ID: true,
		o.record(o.selfReport("late daemon")).ID:  true,
	}
	for _, p := range o.Processes {
		if running := p.Exit == nil; running != alive[p.ID] || p.Leaked != alive[p.ID] {
			t.Errorf("%s: running %t and leaked %t, want both %t", p.ID, running, p.Leaked, alive[p.ID])
		}
	}
	o.wantCount("leaked", o.Totals.Leaked, 2)
}
