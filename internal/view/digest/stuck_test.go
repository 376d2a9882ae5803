package digest_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/reporttest"
	"github.com/brood/brood/internal/report/stuck"
	"github.com/brood/brood/internal/view/digest"
)

var blocked, polled = reporttest.Blocked, reporttest.Polled

func expectChains(t *testing.T, h *reporttest.Hung, want ...string) {
	t.Helper()
	h.Stuck = stuck.Find(&h.Report)
	var got []string
	for _, e := range digest.Stuck(&h.Report) {
		got = append(append(got, e.Label+": "+e.Lines[0]), e.Lines[1:]...)
	}
	if got, want := strings.Join(got, "\n"), strings.Join(want, "\n"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

// inTest has one process, which has run the test "builds" for 50 s.
func inTest(waits ...report.Wait) *reporttest.Hung {
	h := reporttest.NewHung()
	h.Add("pytest", 0, 0, waits...)
	h.Test("builds", 1, 10, 60)
	return h
}

const stuckInTest = `Stuck: in "builds", for 50.0 s`

func TestAnOrphanIsNamedWithItsParent(t *testing.T) {
	h := inTest(blocked(report.OnPipeRead, "", 3))
	h.AddEnded("compile", 1, 11)
	h.Add("cached", 2, 11, polled(report.OnListener, "port 4226"))
	expectChains(t, h, stuckInTest,
		"pytest (pid 1) reads a pipe that cached (pid 3) holds open",
		"cached (pid 3) listens on port 4226; its parent, compile (pid 2), exited at 11.1 s")
}

func TestAParentThatTheStopEndedLeftNoOrphan(t *testing.T) {
	h := inTest(blocked(report.OnChild, "", 2))
	h.Add("sleep", 1, 11, blocked(report.OnTimer, ""))
	h.Stuck = stuck.Find(&h.Report)
	h.Job = report.Job{Duration: 65_000, Stopped: &report.Stopped{At: 60_000, Running: []string{"p1", "p2"}}}
	h.Processes[0].Exit = &report.Exit{Signal: new(15), At: new(report.Millis(60_100))}
	want := `in "builds", for 50.0 s; pytest (pid 1) waits for sleep (pid 2); sleep (pid 2) sleeps`
	if got := digest.Stuck(&h.Report); len(got) != 1 || got[0].Label != "Waiting" || got[0].Words() != want {
		t.Errorf("got %+v", got)
	}
	h.Job.Stopped.Cause = report.StoppedByMemory
	if got := digest.Stuck(&h.Report); got != nil {
		t.Errorf("a stop for memory has %+v", got)
	}
}

func TestShellsShareOneLine(t *testing.T) {
	h := inTest(blocked(report.OnChild, "", 2))
	h.Add("sh", 1, 11, blocked(report.OnChild, "", 3))
	h.Add("make", 2, 11, blocked(report.OnChild, "", 4))
	h.Add("cargo", 3, 11, blocked(report.OnLock, "/target/.lock", 1))
	expectChains(t, h, stuckInTest+": a deadlock",
		"pytest (pid 1) waits for cargo (pid 4), through make",
		"cargo (pid 4) waits for a lock that pytest (pid 1) holds: /target/.lock")
}

func TestEachWaitHasItsWords(t *testing.T) {
	with := func(w report.Wait, change func(*report.Wait)) report.Wait { change(&w); return w }
	for want, wait := range map[string]report.Wait{
		"waits for input on /dev/tty": blocked(report.OnInput, "/dev/tty"),
		"waits for a lock: /a":        blocked(report.OnLock, "/a"),
		"waits for a signal":          blocked(report.OnTimer, report.AnySignal),
		"waits for a lock that apt (pid 90) outside the job holds: /a": with(blocked(report.OnLock, "/a", 90),
			func(w *report.Wait) { w.Outsiders = []report.Sender{{PID: 90, Name: "apt"}} }),
		"has no answer from 10.0.0.1:5432, silent for 40.0 s": with(polled(report.OnConnection, "10.0.0.1:5432"),
			func(w *report.Wait) { w.Unanswered = true; w.Silent = new(report.Millis(40_000)) }),
		"waits for [::1]:80, a process outside the job": blocked(report.OnConnection, "[::1]:80"),
		"waits for [::1]:80": with(blocked(report.OnConnection, "[::1]:80"),
			func(w *report.Wait) { w.PIDsIncomplete = true }),
		"waits for a process to open the other end of a pipe: /fifo": with(blocked(report.OnPipeRead, "/fifo"),
			func(w *report.Wait) { w.Opening = true }),
		"is blocked writing its stdout to a full pipe, which a process outside the job has to read": blocked(
			report.OnPipeWrite, "stdout"),
	} {
		expectChains(t, inTest(wait), stuckInTest, "pytest (pid 1) "+want)
	}
}

func TestABrowsersPlumbingIsLeftOut(t *testing.T) {
	request := polled(report.OnConnection, "127.0.0.1:80", 2)
	request.Unanswered = true
	request.Opened = new(report.Millis(11_000))
	h := inTest(polled(report.OnPipeRead, "", 3))
	h.Add("server", 0, 1, polled(report.OnListener, "port 80"))
	h.Add("chrome", 1, 2).Browser = new("p3")
	h.Add("utility", 3, 2, request).Browser = new("p3")
	h.Browsers = []report.Browser{{Root: "p3", Family: "chromium"}}
	expectChains(t, h, stuckInTest, "chromium's utility (pid 4) has no answer from 127.0.0.1:80, server (pid 2)")
}

func TestAnOpenHandleIsNamedWithItsTest(t *testing.T) {
	left := polled(report.OnListener, "port 80")
	left.Mark = "builds"
	h := inTest(left)
	h.Marks[0].Spans[0].Ended = 20_000
	expectChains(t, h, "Stuck: for 40.0 s, with no test running", `pytest (pid 1) listens on port 80, opened in "builds"`)

	h.Processes[0].Now.Waits = []report.Wait{polled(report.OnChild, "", 2)}
	h.Add("redis", 1, 11).Mark = "builds"
	expectChains(t, h, "Stuck: for 40.0 s, with no test running",
		"pytest (pid 1) runs redis (pid 2)", `redis (pid 2) is idle; it was started in "builds"`)
}

func TestWhatMayBeInnocentIsHedged(t *testing.T) {
	h := inTest(polled(report.OnChild, "", 2))
	h.Add("tool", 1, 11, blocked(report.OnPipeRead, report.Stdin, 1))
	expectChains(t, h, `Waiting: in "builds", for 50.0 s`, "pytest (pid 1) runs tool (pid 2)",
		"tool (pid 2) waits for input on stdin, from pytest (pid 1); it may be an idle helper")

	h = inTest(blocked(report.OnThread, ""), report.Wait{On: report.OnListener, Detail: "port 80", Mark: "builds"})
	h.Marks[0].Spans[0].Ended = 20_000
	expectChains(t, h, "Stuck: for 40.0 s, with no test running",
		`pytest (pid 1) listens on port 80, opened in "builds"; it also waits for a thread`)
}

func TestAnOldLookHasItsAge(t *testing.T) {
	h := inTest(blocked(report.OnLock, "/a"))
	h.Stuck = stuck.Find(&h.Report)
	h.Job = report.Job{Duration: 67_000, Stopped: &report.Stopped{At: 67_000, Running: []string{"p1"}}}
	if got := digest.Stuck(&h.Report)[0].Lines[0]; got != `in "builds", for 57.0 s (seen 7.0 s before the stop)` {
		t.Error(got)
	}
}

func TestWhatIsNotStuckHasAnotherLabel(t *testing.T) {
	h := inTest(blocked(report.OnChild, "", 2))
	h.AddBusy("cc", 1, 11, 0.98)
	expectChains(t, h, `Busy: in "builds", for 50.0 s`,
		"pytest (pid 1) waits for cc (pid 2)", "cc (pid 2) is busy, with 98% of a CPU")

	h = inTest(blocked(report.OnLock, "/a"))
	h.Marks[0].Spans[0].Started = 59_950
	expectChains(t, h, `Running: the job is still making progress: "builds" began 50 ms ago`)

	h = inTest()
	h.Processes[0].Now.Activity = report.Activity{WaitsUnknown: "it is closed"}
	expectChains(t, h, `Running: in "builds", for 50.0 s`,
		"pytest (pid 1) is running; its waits could not be read: it is closed")
}

func TestRunningTestsAndTheirProcessesNameEachOther(t *testing.T) {
	h := inTest()
	h.Add("left", 1, 5)
	h.Add("cc", 1, 11)
	h.Add("worker", 0, 1)
	h.Test("links", 4, 20, 60)
	ending := digest.New(&h.Report, 9).Ending
	var got []string
	for _, e := range append(ending.Marks.Entries, ending.Running.Entries...) {
		got = append(got, e.What+" "+e.Detail)
	}
	want := `links on worker (pid 4)|builds on pytest (pid 1)|` +
		`pytest (pid 1) in "builds"|left (pid 2) |cc (pid 3) in "builds"|worker (pid 4) in "links"`
	if got := strings.Join(got, "|"); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestAnyChainsTakeAFewLines(t *testing.T) {
	random := rand.New(rand.NewPCG(22, 2))
	for range 3000 {
		h := reporttest.RandomHung(random)
		h.Stuck = stuck.Find(&h.Report)
		// A damaged report has chains that do not fit its processes.
		h.Stuck = append(append(h.Stuck, stuck.Find(&reporttest.RandomHung(random).Report)...), report.Chain{})
		explanations := digest.Stuck(&h.Report)
		for _, e := range explanations {
			if len(explanations) > 4 || len(e.Label) > 9 || len(e.Lines) == 0 || len(e.Lines) > 6 {
				t.Fatalf("%+v", explanations)
			}
		}
		digest.CurrentState(&h.Report)
	}
}
