package stuck_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/reporttest"
	"github.com/brood/brood/internal/report/stuck"
)

var blocked, polled = reporttest.Blocked, reporttest.Polled

// expect compares the chains in a short form: "stuck in a: p1 child, p2 lock; deadlock".
func expect(t *testing.T, h *reporttest.Hung, want ...string) {
	t.Helper()
	var got []string
	for _, chain := range stuck.Find(&h.Report) {
		var links []string
		for _, link := range chain.Links {
			if link.Wait != nil {
				link.Process += " " + string(link.Wait.On)
			}
			links = append(links, link.Process)
		}
		words := strings.TrimSuffix(fmt.Sprint(chain.Verdict, " in ", chain.Mark), " in ") + ": " + strings.Join(links, ", ")
		if chain.Deadlock {
			words += "; deadlock"
		}
		if chain.Others > 0 {
			words += fmt.Sprint("; ", chain.Others, " more")
		}
		got = append(got, words)
	}
	if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

// harness has a harness, p1, whose worker p2 has run the test "a" since the 10th second and has these waits too.
func harness(waits ...report.Wait) *reporttest.Hung {
	h := reporttest.NewHung()
	h.Add("harness", 0, 0, polled(report.OnPipeRead, "", 2))
	h.Add("worker", 1, 1, append(waits, report.Wait{On: report.OnPipeRead, PIDs: []int{1}})...)
	h.Test("a", 2, 10, 60)
	return h
}

func request(peer int, opened report.Millis) report.Wait {
	w := polled(report.OnConnection, "127.0.0.1:80", peer)
	w.Opened = &opened
	w.Unanswered = true
	return w
}

func TestALockThatAnAncestorHoldsIsADeadlock(t *testing.T) {
	h := reporttest.NewHung()
	h.Add("flock", 0, 0, blocked(report.OnChild, "", 2))
	h.Add("step", 1, 0, blocked(report.OnChild, "", 3))
	h.Add("flock", 2, 1, blocked(report.OnLock, "/lock", 3, 2, 1))
	expect(t, h, "stuck: p1 child, p2 child, p3 lock; deadlock")
	h.Test("a", 2, 0.5, 60)
	expect(t, h, "stuck in a: p2 child, p3 lock, p1 child; deadlock")
}

func TestAFullPipeIsADeadlockIfItsReaderWaitsForTheWriter(t *testing.T) {
	for want, wait := range map[string]report.Wait{
		"stuck in a: p2 child, p3 pipe_write; deadlock":     blocked(report.OnChild, "", 3),
		"stuck in a: p2 pipe_read, p3 pipe_write; deadlock": polled(report.OnPipeRead, "", 3),
		"waiting in a: p2 timer, p3 pipe_write":             blocked(report.OnTimer, ""),
	} {
		h := harness(wait)
		h.Add("seq", 2, 11, blocked(report.OnPipeWrite, "stdout", 2))
		expect(t, h, want)
	}
}

func TestAnEventLoopWithATimerMayReadAFullPipeLater(t *testing.T) {
	wait := polled(report.OnChild, "", 3)
	wait.HasTimeout = true
	h := harness(wait)
	h.Add("tar", 2, 11, blocked(report.OnPipeWrite, "stdout", 2))
	expect(t, h, "stuck in a: p2 child, p3 pipe_write")
}

func TestAnEarlierStepsServerIsNotTheCause(t *testing.T) {
	listener := blocked(report.OnListener, "port 80")
	listener.Mark = "starts"
	listener.Opened = new(report.Millis(2000))
	h := reporttest.NewHung()
	h.Add("sh", 0, 0, blocked(report.OnChild, "", 2, 3))
	h.Add("server", 1, 2, listener).Mark = "starts"
	h.Add("sleep", 1, 11, blocked(report.OnTimer, "")).Mark = "tests"
	h.Test("tests", 1, 10, 60).Kind = report.StepMark
	expect(t, h, "waiting in tests: p1 child, p3 timer")
}

func TestEventLoopsThatListenToEachOtherAreNoDeadlock(t *testing.T) {
	h := harness(polled(report.OnPipeRead, "", 3), polled(report.OnTimer, ""))
	h.Add("helper", 2, 11, polled(report.OnPipeRead, "", 2), polled(report.OnTimer, ""))
	expect(t, h, "waiting in a: p2 pipe_read, p3 timer")
}

func TestAServerInTheTestsOwnProcessIsNoDeadlock(t *testing.T) {
	expect(t, harness(blocked(report.OnConnection, "127.0.0.1:80", 2)), "stuck in a: p2 connection")
}

func TestAPipesOrphanedHolderIsNamed(t *testing.T) {
	h := harness(blocked(report.OnPipeRead, "", 4))
	h.AddEnded("compile", 2, 11)
	h.Add("cached", 3, 11, polled(report.OnListener, "port 4226"))
	expect(t, h, "stuck in a: p2 pipe_read, p4 listener")
}

func TestABlockedWorkerDoesNotWaitForItsOtherChildren(t *testing.T) {
	h := harness(blocked(report.OnConnection, "10.0.0.1:5432"))
	h.Add("tail", 2, 11, blocked(report.OnPipeWrite, "stdout", 2))
	expect(t, h, "stuck in a: p2 connection")
}

func TestARuntimesFirstThreadMayWaitInTheBackground(t *testing.T) {
	h := harness(blocked(report.OnChild, "", 3), report.Wait{On: report.OnThread}, request(0, 11_000))
	h.Add("server", 2, 2, blocked(report.OnTimer, ""))
	expect(t, h, "stuck in a: p2 connection")
}

func TestAPoolsSpareWorkerIsNotTheCause(t *testing.T) {
	h := harness(blocked(report.OnThread, ""))
	h.Add("at work", 2, 11, blocked(report.OnTimer, ""))
	h.Add("spare", 2, 11, blocked(report.OnPipeRead, "", 2))
	expect(t, h, "waiting in a: p2, p3 timer")
}

func TestWhatEarlierTestsStartedIsPassedOver(t *testing.T) {
	h := harness(polled(report.OnPipeRead, "", 3), request(0, 2000), polled(report.OnTimer, ""))
	h.Add("esbuild", 2, 2, blocked(report.OnPipeRead, report.Stdin, 2))
	expect(t, h, "waiting in a: p2 timer")
	h.Add("scaffold", 2, 11, blocked(report.OnPipeRead, report.Stdin, 2))
	expect(t, h, "waiting in a: p2, p4 pipe_read")
}

func TestAChildAtItsStdinIsStuckOnlyIfItsParentIsBlockedOnIt(t *testing.T) {
	for want, wait := range map[string]report.Wait{
		"stuck in a: p2 child, p3 pipe_read; deadlock": blocked(report.OnChild, "", 3),
		"waiting in a: p2 child, p3 pipe_read":         polled(report.OnChild, "", 3),
	} {
		h := harness(wait)
		h.Add("helper", 2, 11, blocked(report.OnPipeRead, report.Stdin, 2))
		expect(t, h, want)
	}
	h := harness(polled(report.OnChild, "", 3), polled(report.OnTimer, ""))
	h.Add("esbuild", 2, 11, blocked(report.OnPipeRead, report.Stdin, 2))
	expect(t, h, "waiting in a: p2 timer")
}

func TestAWaitThatHasJustBegunAgainIsNotStuck(t *testing.T) {
	write := blocked(report.OnPipeWrite, "stdout", 2)
	write.IsNew = true
	h := harness(blocked(report.OnChild, "", 3))
	h.Add("seq", 2, 11, write)
	expect(t, h, "waiting in a: p2 child, p3 pipe_write")
}

func TestALockThatATimerMayReleaseIsNoDeadlock(t *testing.T) {
	h := harness(blocked(report.OnChild, "", 3), report.Wait{On: report.OnThread, HasTimeout: true})
	h.Add("flock", 2, 11, blocked(report.OnLock, "/lock", 2))
	expect(t, h, "stuck in a: p2 child, p3 lock")
}

func TestAPipelineLeadsToItsSource(t *testing.T) {
	h := harness(blocked(report.OnChild, "", 3, 4))
	h.Add("python", 2, 11, blocked(report.OnThread, ""))
	h.Add("tee", 2, 11, blocked(report.OnPipeRead, report.Stdin, 3))
	expect(t, h, "stuck in a: p2 child, p3 thread")
}

// browser adds a server, p3, and to the worker a browser whose network process is p5.
func browser(network ...report.Wait) *reporttest.Hung {
	h := harness(polled(report.OnPipeRead, "", 4), polled(report.OnTimer, ""))
	h.Add("server", 1, 1, polled(report.OnListener, "80"))
	h.Add("chrome", 2, 2, blocked(report.OnPipeRead, "", 2)).Browser = new("p4")
	h.Add("utility", 4, 2, append(network, polled(report.OnPipeRead, "", 4))...).Browser = new("p4")
	return h
}

func TestABrowserTestEndsAtTheSilentServer(t *testing.T) {
	answered := request(3, 10_500)
	answered.Unanswered = false
	expect(t, browser(answered), "waiting in a: p2 timer")
	h := browser(answered, request(3, 11_000))
	h.AddBusy("renderer", 4, 3, 0.2).Browser = new("p4")
	expect(t, h, "stuck in a: p2 pipe_read, p4, p5 connection, p3 listener", "busy: p6")
	h.AddBusy("renderer", 4, 3, 1).Browser = new("p4")
	expect(t, h, "busy in a: p2 pipe_read, p4, p7")
}

func TestAChainGoesOnThroughAServer(t *testing.T) {
	h := harness(request(3, 11_000))
	h.Add("server", 1, 1, polled(report.OnListener, "80"), report.Wait{On: report.OnLock, PIDs: []int{4}})
	h.AddBusy("backup", 1, 1, 1)
	expect(t, h, "busy in a: p2 connection, p3 lock, p4")
}

func TestBusyAndSuspendedProcessesAreAlwaysNamed(t *testing.T) {
	h := harness(blocked(report.OnThread, ""))
	expect(t, h, "stuck in a: p2 thread")
	h.AddBusy("indexer", 1, 1, 0.3)
	h.Add("stty", 1, 1).Now.State = report.StateSuspended
	expect(t, h, "waiting in a: p2 thread", "waiting: p4", "busy: p3")
}

func TestAnIdleRuntimesGarbageCollectionIsNotTheCause(t *testing.T) {
	h := harness(polled(report.OnTimer, ""))
	worker := &h.Processes[1]
	worker.Now.State = report.StateBusy
	worker.Now.CPUs = new(0.2)
	worker.CPU = new(report.Millis(500))
	expect(t, h, "waiting in a: p2 timer")
	worker.CPU = new(report.Millis(10_000))
	expect(t, h, "busy in a: p2")
}

func TestAFinishedHarnessIsKeptAliveByWhatATestLeft(t *testing.T) {
	left := polled(report.OnListener, "18432")
	left.Mark = "a"
	h := reporttest.NewHung()
	h.Add("npm", 0, 0, blocked(report.OnChild, "", 2))
	h.Add("jest", 1, 1, polled(report.OnTimer, ""), left, polled(report.OnPipeRead, "", 3))
	h.Add("esbuild", 2, 2, blocked(report.OnPipeRead, report.Stdin, 2))
	h.Test("a", 2, 10, 11)
	expect(t, h, "stuck: p1 child, p2 listener")
}

func TestProgressIsNoHang(t *testing.T) {
	h := harness(blocked(report.OnConnection, "127.0.0.1:80"))
	h.Marks[0].Spans[0].Started = 59_950
	expect(t, h, "progressing in a: p2 connection")
	h.Marks[0].Spans[0].Started = 57_000
	expect(t, h, "stuck in a: p2 connection")
	h.Test("as slow", 2, 50, 55)
	expect(t, h, "waiting in a: p2 connection")

	h = harness(blocked(report.OnConnection, "127.0.0.1:80"))
	h.Processes[1].Now.Waits[0].Silent = new(report.Millis(20))
	expect(t, h, "progressing in a: p2 connection")
	h.Processes[1].Now.Waits[0].Silent = new(report.Millis(2000))
	expect(t, h, "waiting in a: p2 connection")

	h = harness(blocked(report.OnTimer, ""))
	expect(t, h, "waiting in a: p2 timer")
	h.AddEnded("curl", 2, 59.5)
	expect(t, h, "progressing in a: p2 timer")
}

func TestUnknownWaitsAreNotStuck(t *testing.T) {
	h := harness()
	h.Processes[1].Now.Waits = nil
	expect(t, h, "waiting in a: p2")
	h.Processes[1].Now = nil
	expect(t, h, "unknown in a: p2")
}

func TestTheInnermostAndLongestRunningTestsGetChains(t *testing.T) {
	h := harness(blocked(report.OnInput, "/dev/tty"))
	h.Test("step", 1, 0, 60).Kind = report.StepMark
	h.Test("package", 2, 5, 60).Kind = report.FileMark
	h.Test("a/inner", 2, 12, 60)
	for i, since := range []float64{59.9, 30, 20} {
		h.Add("worker", 1, 1, blocked(report.OnInput, "/dev/tty"))
		h.Test(fmt.Sprint("w", i), 3+i, since, 60)
	}
	expect(t, h, "stuck in a/inner: p2 input", "stuck in w2: p5 input; 2 more")
}

func TestAnyWaitsGiveAFewChainsWithoutRepeats(t *testing.T) {
	random := rand.New(rand.NewPCG(22, 1))
	for range 5000 {
		h := reporttest.RandomHung(random)
		chains := stuck.Find(&h.Report)
		if len(chains) > 4 {
			t.Fatalf("%d chains", len(chains))
		}
		for _, chain := range chains {
			seen := map[string]bool{}
			for _, link := range chain.Links {
				isBusyAndStuck := link.State == report.StateBusy && (chain.Verdict == report.ChainStuck || chain.Deadlock)
				if seen[link.Process] || isBusyAndStuck || h.Index().Process(link.Process).Exit != nil {
					t.Fatalf("%s does not belong in %+v", link.Process, chain)
				}
				seen[link.Process] = true
			}
		}
	}
}

func BenchmarkFind(b *testing.B) {
	for _, count := range []int{200, 2000, 20_000} {
		h := harness(blocked(report.OnChild, "", 3))
		for pid := 3; pid <= count; pid++ {
			h.Add("sh", pid-1, 11, blocked(report.OnChild, "", pid+1), report.Wait{On: report.OnPipeRead, PIDs: []int{1, 2}})
		}
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				stuck.Find(&h.Report)
			}
		})
	}
}
