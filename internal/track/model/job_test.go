package model

import (
	"math"
	"strings"
	"syscall"
	"testing"

	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/track/event"
)

func TestLeaksAreGroupedByTreeAndKeptByName(t *testing.T) {
	w := newWorld()
	job, root := w.launch(Spec{}, event.ID{}, "/bin/sh")
	browser := w.spawn(root, "/lib/chromium")
	middle := w.fork(browser)
	crashpad := w.fork(middle)
	w.exit(middle)
	starter := w.spawn(root, "/bin/python3 /opt/start-the-database.py")
	database := w.spawn(starter, "/bin/postgres")
	w.exit(starter)
	renamed := w.fork(root)
	w.Rename(renamed, &program.Names{Name: "cache"})
	w.exit(root)

	s := w.close(job, "start-the-database.py", "cache")
	want := []Survivor{
		{ID: browser, Parent: root, LeakRoot: browser},
		{ID: crashpad, Parent: middle, LeakRoot: browser},
		{ID: database, Parent: starter, LeakRoot: database, Kept: true},
		{ID: renamed, Parent: root, LeakRoot: renamed, Kept: true},
	}
	expect(t, "the number of survivors", len(s.Survivors), len(want))
	for i, survivor := range s.Survivors {
		expect(t, "a survivor", survivor, want[i])
		expect(t, "its being leaked", processIn(t, s, survivor.ID).Leaked, !survivor.Kept)
	}

	late := w.fork(crashpad)
	survivors := job.Survivors(nil)
	expect(t, "the one born after the end", survivors[len(survivors)-1], Survivor{ID: late, Parent: crashpad, LeakRoot: browser})
}

func TestFoldingLosesNeitherAKeptNameNorALeaksOwner(t *testing.T) {
	w := newWorld()
	_, outside := w.launch(Spec{}, event.ID{}, "/bin/outside")
	job, root := w.launch(Spec{MaxProcesses: 1}, outside, "/bin/make")
	starter := w.spawn(root, "/bin/start-db")
	owner := w.spawn(starter, "/bin/middle")
	database := w.spawn(owner, "/bin/postgres")
	w.exit(starter)
	w.exit(owner)
	for range 200 {
		heavier := w.fork(root)
		w.hold(heavier, mib)
		w.exit(heavier)
	}
	w.exit(root)

	expect(t, "its being kept by a name above the job", job.Survivors([]string{"outside"})[0].Kept, false)
	p := processIn(t, w.close(job, "start-db"), database)
	expect(t, "its being kept", p.Kept, true)
	expect(t, "its parent", p.Parent, owner)
}

func TestCommandLinesAreKeptWithinABudget(t *testing.T) {
	w := newWorld()
	job, root := w.launch(Spec{FullArgv: true}, event.ID{}, "/bin/make")
	command := "/bin/cc " + strings.Repeat("x", maxKeptBytes/2)
	first, second := w.spawn(root, command), w.spawn(root, command)
	s := w.close(job)
	expect(t, "the first's arguments", len(processIn(t, s, first).Program.Argv), 2)
	expect(t, "the second's being cut", processIn(t, s, second).Program.Truncated, true)
}

func TestWhatWasThereBeforeAndTheStopCommandAreNoLeaks(t *testing.T) {
	w := newWorld()
	outer, worker := w.launch(Spec{}, event.ID{}, "/opt/worker")
	older := w.fork(worker)
	job := w.Adopt(Spec{}, worker, w.tick())
	leak := w.fork(older)
	stop := w.spawn(w.spawn(worker, "/bin/sh hook"), "/bin/brood")
	job.Excuse(stop.PID)
	inner, innerRoot := w.launch(Spec{}, leak, "/bin/sleep")

	expect(t, "the inner root's being elsewhere, seen from inside", inner.Survivors(nil)[0].InOtherJob, false)
	s := w.close(job)
	expect(t, "the number of survivors", len(s.Survivors), 2)
	expect(t, "the leak", s.Survivors[0], Survivor{ID: leak, Parent: older, LeakRoot: leak})
	expect(t, "the inner root", s.Survivors[1], Survivor{ID: innerRoot, Parent: leak, LeakRoot: leak, InOtherJob: true})
	expect(t, "the number of jobs left on the worker", len(w.live[worker.PID].run.jobs), 1)
	expect(t, "the outer job's size", w.close(outer).Total, 6)
}

func TestALaunchClaimsOnlyItsOwnersChild(t *testing.T) {
	for users, want := range map[[2]uint32]bool{{1000, 1000}: true, {1000, 1001}: false, {1000, 0}: false, {0, 1001}: true} {
		w := newWorld()
		job, child := w.Expect(Spec{Owner: users[0]}, 10, w.tick()), w.newID()
		w.Fork(event.Fork{Process: w.newID(), Thread: 11, UID: users[0]})
		w.Fork(event.Fork{Process: child, Thread: 10, UID: users[1]})
		expect(t, "the child's being the root", job.Root() == child, want)
		expect(t, "the job's being whole", len(w.close(job).Gaps) == 0, want)
	}
}

func TestALossMarksOnlyTheLosersJob(t *testing.T) {
	w := newWorld()
	loser, loserRoot := w.launch(Spec{}, event.ID{}, "/bin/sh")
	other, _ := w.launch(Spec{}, event.ID{}, "/bin/sh")
	gone := w.fork(loserRoot)
	w.Exit(event.Exit{Process: gone, Lossy: true})
	w.Loss(event.Loss{Cause: event.RingFull, Count: 5, Account: gone})
	w.Loss(event.Loss{Cause: event.MapFull, Count: 2, Account: loserRoot})
	expect(t, "the loser's losses", loser.Snapshot(w.tick()).Losses, [event.Causes]uint64{event.RingFull: 5, event.MapFull: 2})
	expect(t, "the other's being lossy", other.Lossy(), false)

	late := w.newID()
	w.Found(event.Found{Process: late, Parent: w.newID(), Ancestor: gone})
	p := processIn(t, w.close(loser), late)
	expect(t, "the parent of one whose creator was never seen", p.Parent, gone)
	expect(t, "its being inferred", p.ParentInferred, true)

	w.Loss(event.Loss{Cause: event.RunSkipped, Count: 1})
	expect(t, "the other's being lossy after a loss of anybody's", other.Lossy(), true)
}

func TestAReusedPIDEndsItsLastHolderWithNothingKnown(t *testing.T) {
	w := newWorld()
	job, root := w.launch(Spec{}, event.ID{}, "/bin/sh")
	first := w.fork(root)
	w.lastPID--
	w.fork(root)
	p := processIn(t, w.close(job), first)
	expect(t, "its having ended", p.Ended, true)
	expect(t, "its exit", p.Exit, Exit{At: p.Exit.At})
}

func TestAnOverflowingSumIsUnknown(t *testing.T) {
	w := newWorld()
	job, root := w.launch(Spec{}, event.ID{}, "/bin/sh")
	child := w.fork(root)
	w.hold(root, math.MaxUint64-1)
	w.hold(child, 2)
	s := w.close(job)
	expect(t, "the peak's being known", s.Peak.Known, false)
	expect(t, "the number of gaps", len(s.Gaps), 1)
}

func TestALongJobStaysBoundedAndKeepsWhatIsNotable(t *testing.T) {
	const limit, rounds = 50, 20_000
	w := newWorld()
	job, root := w.launch(Spec{MaxProcesses: limit}, event.ID{}, "/bin/make")
	var heavy, heavyParent, crashed event.ID
	for i := range rounds {
		w.clock += 50_000_000
		sh := w.spawn(root, "/bin/sh")
		cc := w.spawn(sh, "/bin/cc")
		w.hold(cc, mib)
		if i == rounds/2 {
			heavy, heavyParent, crashed = cc, sh, w.spawn(w.spawn(sh, "/lib/chromium"), "/lib/chromium --type=renderer")
			w.hold(cc, 500*mib)
			w.die(crashed, syscall.SIGSEGV)
		}
		w.exit(cc)
		w.exit(sh)
	}
	s := w.close(job)
	expect(t, "the total", s.Total, 2*rounds+3)
	expect(t, "the number listed", len(s.Processes), limit)
	expect(t, "the number folded", s.Folded[0].Processes+s.Folded[1].Processes, s.Total-limit)
	expect(t, "the heavy one's parent", processIn(t, s, heavy).Parent, heavyParent)
	expect(t, "the crash", processIn(t, s, crashed).Crashed, true)
	expect(t, "the holder at the peak", s.AtPeak[0], Holder{heavy, 500 * mib})
	if n := len(s.Timeline); n < maxBuckets/2 || n > 2*maxBuckets {
		t.Errorf("the timeline has %d samples", n)
	}
}

func TestADaemonThatKeepsForkingLeavesNoChainOfTheDead(t *testing.T) {
	w := newWorld()
	job, daemon := w.launch(Spec{MaxProcesses: 10}, event.ID{}, "/bin/daemon")
	hop := func() int {
		for range 1000 {
			next := w.fork(daemon)
			w.exit(daemon)
			daemon = next
		}
		depth := 0
		for range w.live[daemon.PID].ancestors() {
			depth++
		}
		return depth
	}
	if depth := hop(); depth > 100 {
		t.Errorf("in a job, it has %d ancestors", depth)
	}
	w.close(job)
	expect(t, "the number of its ancestors after the job", hop(), 1)
}

func TestMarksFollowEachCallersSubtree(t *testing.T) {
	w := newWorld()
	job, runner := w.launch(Spec{}, event.ID{}, "/bin/node")
	one, two := w.spawn(runner, "/bin/node"), w.spawn(runner, "/bin/node")
	shared := w.spawn(one, "/lib/chromium")
	w.hold(shared, 100*mib)

	w.mark(one, "heavy")
	w.mark(two, "leaky")
	w.mark(runner, "suite")
	tab := w.spawn(shared, "/lib/chromium --type=renderer")
	w.hold(tab, 200*mib)
	leak := w.spawn(two, "/bin/sleep")
	w.hold(leak, mib)
	w.exit(tab)
	w.mark(one, "light")
	w.exit(w.spawn(one, "/bin/git mark secret"))
	for _, p := range []event.ID{shared, one, two, runner} {
		w.exit(p)
	}

	s := w.close(job)
	type figures struct {
		name              string
		processes, leaked int
		peak              uint64
	}
	want := []figures{{"heavy", 1, 0, 300 * mib}, {"leaky", 1, 1, mib}, {"suite", 3, 1, 301 * mib}, {"light", 1, 0, 100 * mib}}
	expect(t, "the number of marks", len(s.Marks), len(want))
	for i, m := range s.Marks {
		expect(t, "a mark", figures{m.Name, m.Processes, m.Leaked, m.Peak.Private}, want[i])
	}
	expect(t, "the leak's mark", *processIn(t, s, leak).Mark, "leaky")
	expect(t, "the mark at a peak", *processIn(t, s, tab).PeakMark, "heavy")
}

func TestNestedCallersOfOneNameCountAProcessOnce(t *testing.T) {
	w := newWorld()
	job, outer := w.launch(Spec{}, event.ID{}, "/bin/sh")
	w.mark(outer, "t")
	inner := w.spawn(outer, "/bin/sh")
	w.mark(inner, "t")
	w.spawn(inner, "/bin/sleep")
	w.exit(inner)
	mark := w.close(job).Marks[0]
	expect(t, "the counts", [2]int{mark.Processes, mark.Leaked}, [2]int{2, 1})
}

func BenchmarkForkAndExit(b *testing.B) {
	w := newWorld()
	_, root := w.launch(Spec{}, event.ID{}, "/bin/sh")
	usage := event.Usage{RSS: mib, Private: mib}
	b.ReportAllocs()
	for b.Loop() {
		child := w.newID()
		space := event.Space{ID: uint64(child.Start), Now: usage, Peak: usage}
		w.Fork(event.Fork{At: child.Start, Process: child, Creator: root, Space: space})
		w.Exit(event.Exit{At: w.tick(), Process: child, Observed: true, Traced: true, Space: space})
	}
}

func BenchmarkMemoryStep(b *testing.B) {
	w := newWorld()
	_, root := w.launch(Spec{}, event.ID{}, "/bin/sh")
	space := w.spaces[root]
	b.ReportAllocs()
	for b.Loop() {
		space.Now.Private = (space.Now.Private + mib) % (512 * mib)
		w.Memory(event.Memory{At: w.tick(), Space: space})
	}
}

// A census runs beside the hooks, so its record of a process can follow the exit's.
func TestAProcessFoundAsItEndsStaysEnded(t *testing.T) {
	w := newWorld()
	job, root := w.launch(Spec{}, event.ID{}, "/bin/make")
	p := w.spawn(root, "/bin/cc")
	w.Exit(event.Exit{At: w.tick(), Process: p})
	w.Found(event.Found{At: w.tick(), Process: p, Parent: root})
	expect(t, "the live processes", len(job.LiveIDs()), 1)
	expect(t, "the total", w.close(job).Total, 2)
}
