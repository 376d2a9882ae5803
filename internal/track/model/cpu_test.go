package model

import (
	"testing"
	"time"

	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model/cpu"
)

const ms = time.Millisecond

func (k *fakeKernel) pass(d time.Duration) { k.clock += event.Time(d) }

// read sends the totals of a live process.
func (k *fakeKernel) read(p event.ID, run, wait time.Duration) {
	k.CPU(event.CPU{At: k.tick(), Process: p, CPUTime: event.CPUTime{Run: run, Wait: wait}})
}

// free sends the last totals of a process that has had one thread.
func (k *fakeKernel) free(p event.ID, run time.Duration) {
	k.Thread(event.Thread{At: k.tick(), Process: p, CPUTime: event.CPUTime{Run: run}, IsLeader: true})
}

func (k *fakeKernel) closeWithTime(job *Job) Snapshot {
	k.EndCPUWindow(k.tick())
	return k.close(job)
}

// expectTime ignores the microseconds that the fake kernel's events take.
func expectTime(t *testing.T, what string, got cpu.Time, run, starved time.Duration) {
	t.Helper()
	expect(t, what, [2]time.Duration{got.Run.Round(ms), got.Starved.Round(ms)}, [2]time.Duration{run, starved})
}

func TestSpansDivideTheTimeOfAWorkerAndItsChildren(t *testing.T) {
	k := newFakeKernel()
	job, worker := k.newJob("/bin/node")
	child := k.spawn(worker, "/bin/server")
	k.read(worker, 7*ms, 0)
	k.send(worker, event.BeginTest, "computes")
	k.pass(20 * ms)
	k.read(worker, 27*ms, 0)
	k.send(worker, event.BeginTest, "starves")
	k.pass(60 * ms)
	k.read(worker, 32*ms, 45*ms)
	k.send(worker, event.End, "")
	k.pass(20 * ms)
	k.read(child, 10*ms, 0)
	k.EndCPUWindow(k.tick())
	k.send(worker, event.BeginTest, "computes")
	k.pass(30 * ms)
	k.read(worker, 62*ms, 45*ms)

	s := k.closeWithTime(job)
	expectTime(t, "the job", s.CPU.Time, 72*ms, 45*ms)
	expectTime(t, "the first test", s.Marks[0].Time, 52*ms, 0)
	expectTime(t, "its first span", s.Marks[0].Spans[0].Time, 22*ms, 0)
	expectTime(t, "its open span", s.Marks[0].Spans[1].Time, 30*ms, 0)
	expect(t, "its duration", s.Marks[0].Duration.Round(ms), 50*ms)
	expectTime(t, "the second test", s.Marks[1].Time, 11*ms, 45*ms)
	expectTime(t, "the child", processIn(t, s, child).Time, 10*ms, 0)
}

func TestAStepLosesWhatTheMarkCommandWaits(t *testing.T) {
	k := newFakeKernel()
	job, shell := k.newJob("/bin/sh")
	k.mark(shell, "step")
	command := k.spawn(shell, "/bin/brood mark --end")
	k.pass(200 * ms)
	k.exec(command, MarkProgram)
	k.Exit(event.Exit{At: k.tick(), Process: command, Traced: true, CPUTime: event.CPUTime{Run: 15 * ms, Wait: 180 * ms}})
	expectTime(t, "the step", k.closeWithTime(job).Marks[0].Time, 0, 180*ms)
}

func TestASpansTimeEndsWithItsCaller(t *testing.T) {
	k := newFakeKernel()
	job, shell := k.newJob("/bin/sh")
	k.mark(shell, "step")
	server := k.spawn(shell, "/bin/server")
	k.pass(40 * ms)
	k.exit(shell)
	k.pass(60 * ms)
	k.read(server, 100*ms, 0)
	step := k.closeWithTime(job).Marks[0]
	expect(t, "the duration", step.Duration.Round(ms), 40*ms)
	expectTime(t, "the step", step.Time, 40*ms, 0)
}

func TestADiscardedSpanAddsNoTime(t *testing.T) {
	k := newFakeKernel()
	job, worker := k.newJob("/bin/node")
	for i, verb := range []event.Verb{event.Discard, event.End} {
		k.send(worker, event.BeginTest, "test")
		k.pass(100 * ms)
		k.read(worker, time.Duration(i+1)*10*ms, 0)
		k.EndCPUWindow(k.tick())
		k.send(worker, verb, "")
	}
	expectTime(t, "the test", k.closeWithTime(job).Marks[0].Time, 10*ms, 0)
}

// There are more processes than the model remembers recent exits, and than the job lists.
func TestTheLastTimeOfAProcessCountsAfterItsExit(t *testing.T) {
	const count = 3000
	k := newFakeKernel()
	job, root := k.launch(Spec{MaxProcesses: 10}, event.ID{}, "/bin/sh")
	k.send(root, event.BeginStep, "storm")
	var children []event.ID
	for range count {
		children = append(children, k.spawn(root, "/bin/true"))
		k.exit(children[len(children)-1])
	}
	k.send(root, event.End, "")
	k.EndCPUWindow(k.tick())
	expect(t, "dying before", k.HasDying(), true)
	for _, child := range children {
		k.free(child, ms)
	}
	expect(t, "dying after", k.HasDying(), false)

	s := k.closeWithTime(job)
	sum := s.Folded[0].CPU
	for _, p := range s.Processes {
		sum += p.Time.Run
	}
	expect(t, "the listed and the folded", sum, count*ms)
	expectTime(t, "the job", s.CPU.Time, count*ms, 0)
	expectTime(t, "the step", s.Marks[0].Time, count*ms, 0)
}

func TestLostFiguresAreNotAwaitedForEver(t *testing.T) {
	k := newFakeKernel()
	_, root := k.newJob("/bin/sh")
	for range 2000 {
		k.exit(k.fork(root))
	}
	k.pass(time.Minute)
	k.EndCPUWindow(k.tick())
	expect(t, "dying", k.HasDying(), false)
	expect(t, "kept", len(k.cpu.dying), 0)
	expect(t, "the members", k.MemberPIDs(nil), []uint32{uint32(root.PID)})
}

func TestMissingFiguresMakeOnlyTheirJobsTimeIncomplete(t *testing.T) {
	unread := func(k *fakeKernel, p event.ID, isLeader bool) {
		k.Thread(event.Thread{At: k.tick(), Process: p, IsLeader: isLeader, IsUnread: true})
	}
	type ending = func(*fakeKernel, event.ID)
	for name, c := range map[string]struct {
		end                 ending
		whileOpen, atTheEnd bool
	}{
		"all have come":    {func(k *fakeKernel, p event.ID) { k.exit(p); k.free(p, ms) }, false, false},
		"still exiting":    {func(k *fakeKernel, p event.ID) { k.exit(p) }, false, true},
		"given up":         {func(k *fakeKernel, p event.ID) { k.exit(p); k.pass(time.Minute) }, true, true},
		"an unread leader": {func(k *fakeKernel, p event.ID) { k.exit(p); unread(k, p, true) }, true, true},
		"an unread thread": {func(k *fakeKernel, p event.ID) { unread(k, p, false) }, true, true},
	} {
		k := newFakeKernel()
		job, root := k.newJob("/bin/sh")
		other, _ := k.newJob("/bin/sh")
		c.end(k, k.fork(root))
		k.EndCPUWindow(k.tick())
		expect(t, name+", while open", job.Snapshot(k.tick()).CPU.Incomplete, c.whileOpen)
		expect(t, name+", at the end", k.close(job).CPU.Incomplete, c.atTheEnd)
		expect(t, name+", the other job", k.close(other).CPU.Incomplete, false)
	}
}

func TestAnAdoptedProcessCountsFromItsAdoption(t *testing.T) {
	k := newFakeKernel()
	outer, root := k.newJob("/bin/runner")
	k.pass(time.Second)
	k.read(root, 900*ms, 0)
	inner := k.Adopt(Spec{}, root, k.tick())
	k.pass(100 * ms)
	k.read(root, 930*ms, 50*ms)

	s := k.closeWithTime(inner)
	expectTime(t, "the inner job", s.CPU.Time, 30*ms, 50*ms)
	expectTime(t, "its root", processIn(t, s, root).Time, 30*ms, 50*ms)
	expectTime(t, "the outer job", k.closeWithTime(outer).CPU.Time, 930*ms, 50*ms)
}

func TestABrowserHasItsTimeFromBeforeItWasRecognised(t *testing.T) {
	k := newFakeKernel()
	job, root := k.newJob("/bin/node")
	chromium := k.spawn(root, "/opt/chrome --headless")
	k.pass(100 * ms)
	k.read(root, 90*ms, 0)
	k.read(chromium, 40*ms, 0)
	k.EndCPUWindow(k.tick())
	renderer := k.spawn(chromium, "/opt/chrome --type=renderer")
	k.pass(100 * ms)
	k.read(renderer, 25*ms, 60*ms)
	expectTime(t, "the browser", k.closeWithTime(job).Browsers[0].Time, 65*ms, 60*ms)
}

func TestALifetimeLeavesOutTheTimeWithoutAProcess(t *testing.T) {
	var l lifetime
	l.begin(10)
	l.begin(15)
	l.end(20)
	l.end(30)
	l.begin(100)
	expect(t, "the lifetime", l.until(105), 25)
}
