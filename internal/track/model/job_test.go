package model

import (
	"syscall"
	"testing"

	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model/memory"
)

func TestLeaksAreGroupedByTreeAndKeptByName(t *testing.T) {
	k := newFakeKernel()
	job, root := k.newJob("/bin/sh")
	browser := k.spawn(root, "/lib/chromium")
	middle := k.fork(browser)
	crashpad := k.fork(middle)
	k.exit(middle)
	starter := k.spawn(root, "/bin/python3 /opt/start-the-database.py")
	database := k.spawn(starter, "/bin/postgres")
	k.exit(starter)
	renamed := k.fork(root)
	k.UpdateNames(renamed, &program.Names{Name: "cache"})
	k.exit(root)

	s := k.close(job, "start-the-database.py", "cache")
	want := []Survivor{
		{ID: browser, Parent: root, LeakRoot: browser},
		{ID: crashpad, Parent: middle, LeakRoot: browser},
		{ID: database, Parent: starter, LeakRoot: database, Kept: true},
		{ID: renamed, Parent: root, LeakRoot: renamed, Kept: true},
	}
	expect(t, "the number of survivors", len(s.Survivors), len(want))
	for i, survivor := range s.Survivors {
		expect(t, "a survivor", survivor, want[i])
		expect(t, "leaked", processIn(t, s, survivor.ID).Leaked, !survivor.Kept)
	}

	late := k.fork(crashpad)
	survivors := job.Survivors(nil)
	wantLate := Survivor{ID: late, Parent: crashpad, LeakRoot: browser}
	expect(t, "the one born after the end", survivors[len(survivors)-1], wantLate)
}

func TestFoldingLosesNeitherAKeptNameNorALeaksOwner(t *testing.T) {
	k := newFakeKernel()
	_, outside := k.newJob("/bin/outside")
	job, root := k.launch(Spec{MaxProcesses: 1}, outside, "/bin/make")
	starter := k.spawn(root, "/bin/start-db")
	owner := k.spawn(starter, "/bin/middle")
	database := k.spawn(owner, "/bin/postgres")
	k.exit(starter)
	k.exit(owner)
	for range 200 {
		heavier := k.fork(root)
		k.resize(heavier, mib)
		k.exit(heavier)
	}
	k.exit(root)

	expect(t, "kept by a name above the job", job.Survivors([]string{"outside"})[0].Kept, false)
	p := processIn(t, k.close(job, "start-db"), database)
	expect(t, "kept", p.Kept, true)
	expect(t, "its parent", p.Parent, owner)
}

func TestAdoptedProcessesAndTheStopCommandAreNotLeaks(t *testing.T) {
	k := newFakeKernel()
	outer, worker := k.newJob("/opt/worker")
	older := k.fork(worker)
	job := k.Adopt(Spec{}, worker, k.tick())
	leak := k.fork(older)
	stop := k.spawn(k.spawn(worker, "/bin/sh hook"), "/bin/brood")
	job.Excuse(stop.PID)
	inner, innerRoot := k.launch(Spec{}, leak, "/bin/sleep")

	expect(t, "InOtherJob, for the inner job", inner.Survivors(nil)[0].InOtherJob, false)
	s := k.close(job)
	expect(t, "the number of survivors", len(s.Survivors), 2)
	expect(t, "the leak", s.Survivors[0], Survivor{ID: leak, Parent: older, LeakRoot: leak})
	expect(t, "the inner root", s.Survivors[1], Survivor{ID: innerRoot, Parent: leak, LeakRoot: leak, InOtherJob: true})
	expect(t, "the number of jobs left on the worker", len(k.live[worker.PID].live.jobs), 1)
	expect(t, "the outer job's size", k.close(outer).Total, 6)
}

func TestALaunchClaimsOnlyItsOwnersChild(t *testing.T) {
	byOwnerAndUser := map[[2]uint32]bool{{1000, 1000}: true, {1000, 1001}: false, {1000, 0}: false, {0, 1001}: true}
	for users, want := range byOwnerAndUser {
		k := newFakeKernel()
		job, child := k.Expect(Spec{Owner: users[0]}, 10, k.tick()), k.newID()
		k.Fork(event.Fork{Process: k.newID(), Thread: 11, UID: users[0]})
		k.Fork(event.Fork{Process: child, Thread: 10, UID: users[1]})
		expect(t, "the child is the root", job.Root() == child, want)
		expect(t, "the job has no gaps", len(k.close(job).Gaps) == 0, want)
	}
}

func TestALossMarksOnlyTheJobThatLostEvents(t *testing.T) {
	k := newFakeKernel()
	lossy, root := k.newJob("/bin/sh")
	other, _ := k.newJob("/bin/sh")
	gone := k.fork(root)
	k.Exit(event.Exit{Process: gone, Lossy: true})
	k.Loss(event.Loss{Cause: event.RingFull, Count: 5, Account: gone})
	k.Loss(event.Loss{Cause: event.MapFull, Count: 2, Account: root})
	want := [event.Causes]uint64{event.RingFull: 5, event.MapFull: 2}
	expect(t, "the losses", lossy.Snapshot(k.tick()).Losses, want)
	expect(t, "the other job is lossy", other.Lossy(), false)

	late := k.newID()
	k.Found(event.Found{Process: late, Parent: k.newID(), Ancestor: gone})
	p := processIn(t, k.close(lossy), late)
	expect(t, "the parent of one whose creator was never seen", p.Parent, gone)
	expect(t, "the parent is inferred", p.ParentInferred, true)

	k.Loss(event.Loss{Cause: event.RunSkipped, Count: 1})
	expect(t, "the other job is lossy after a loss with no account", other.Lossy(), true)
}

func TestAReusedPIDEndsItsPreviousProcessWithAnUnknownExit(t *testing.T) {
	k := newFakeKernel()
	job, root := k.newJob("/bin/sh")
	first := k.fork(root)
	k.lastPID--
	k.fork(root)
	p := processIn(t, k.close(job), first)
	expect(t, "ended", p.Ended, true)
	expect(t, "its exit", p.Exit, Exit{At: p.Exit.At})
}

func TestALongJobStaysBoundedAndKeepsWhatIsNotable(t *testing.T) {
	const limit, rounds = 50, 20_000
	k := newFakeKernel()
	job, root := k.launch(Spec{MaxProcesses: limit}, event.ID{}, "/bin/make")
	var heavy, heavyParent, crashed event.ID
	for i := range rounds {
		k.clock += 50_000_000
		sh := k.spawn(root, "/bin/sh")
		cc := k.spawn(sh, "/bin/cc")
		k.resize(cc, mib)
		if i == rounds/2 {
			heavy, heavyParent = cc, sh
			crashed = k.spawn(k.spawn(sh, "/lib/chromium"), "/lib/chromium --type=renderer")
			k.resize(cc, 500*mib)
			k.die(crashed, syscall.SIGSEGV)
		}
		k.exit(cc)
		k.exit(sh)
	}
	s := k.close(job)
	expect(t, "the total", s.Total, 2*rounds+3)
	expect(t, "the number listed", len(s.Processes), limit)
	expect(t, "the number folded", s.Folded[0].Processes+s.Folded[1].Processes, s.Total-limit)
	expect(t, "the heavy one's parent", processIn(t, s, heavy).Parent, heavyParent)
	expect(t, "the crash", processIn(t, s, crashed).Crashed, true)
	expect(t, "the holder at the peak", s.AtPeak[0], memory.Holder{Process: heavy, Private: 500 * mib})
	if n := len(s.Timeline); n < 255 || n > 1022 {
		t.Errorf("the timeline has %d samples", n)
	}
}

func TestADaemonThatKeepsForkingKeepsNoChainOfFinishedAncestors(t *testing.T) {
	k := newFakeKernel()
	job, daemon := k.launch(Spec{MaxProcesses: 10}, event.ID{}, "/bin/daemon")
	depthAfterForks := func() int {
		for range 1000 {
			next := k.fork(daemon)
			k.exit(daemon)
			daemon = next
		}
		depth := 0
		for range k.live[daemon.PID].ancestors() {
			depth++
		}
		return depth
	}
	if depth := depthAfterForks(); depth > 100 {
		t.Errorf("in a job, it has %d ancestors", depth)
	}
	k.close(job)
	expect(t, "the number of its ancestors after the job", depthAfterForks(), 1)
}

// A scan of the live processes runs concurrently with the hooks, so it can report a process after its exit.
func TestAProcessFoundAsItEndsStaysEnded(t *testing.T) {
	k := newFakeKernel()
	job, root := k.newJob("/bin/make")
	p := k.spawn(root, "/bin/cc")
	k.Exit(event.Exit{At: k.tick(), Process: p})
	k.Found(event.Found{At: k.tick(), Process: p, Parent: root})
	expect(t, "the live processes", len(job.LiveIDs()), 1)
	expect(t, "the total", k.close(job).Total, 2)
}
