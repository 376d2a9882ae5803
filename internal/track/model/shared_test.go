package model

import (
	"testing"

	"github.com/brood/brood/internal/track/event"
)

func countingWorld() *world {
	w := newWorld()
	w.Charges = Charges{Followed: true, Lag: mib}
	return w
}

func (w *world) share(by event.ID, change int64, limit uint64) {
	w.Shared(event.Shared{At: w.tick(), Process: by, Change: change, Limit: limit})
}

func TestEachMarkHasItsOwnPeakOfMemory(t *testing.T) {
	w := countingWorld()
	job, root := w.launch(Spec{}, event.ID{}, "/bin/sh")
	worker, server := w.spawn(root, "/bin/worker"), w.spawn(root, "/bin/Xvfb")
	w.share(worker, 15*mib, 15*mib)
	w.mark(worker, "draws")
	w.share(worker, 25*mib, 40*mib)
	w.hold(worker, 10*mib)
	w.share(server, -40*mib, 0)
	w.mark(worker, "computes")
	w.hold(worker, 30*mib)

	marks := w.close(job).Marks
	for i, want := range [][]uint64{{10 * mib, 40 * mib, 50 * mib}, {30 * mib, 0, 30 * mib}} {
		peak := marks[i].Peak
		expect(t, "private, shared and memory of "+marks[i].Name, []uint64{peak.Private, peak.Shared, peak.Memory}, want)
	}
}

func TestWhatAnOutsiderFreedDoesNotComeBack(t *testing.T) {
	w := countingWorld()
	job, root := w.launch(Spec{}, event.ID{}, "/bin/sh")
	w.share(root, 40*mib, 40*mib)
	w.share(event.ID{}, 0, 0)
	w.share(event.ID{}, 0, 500*mib)
	if left := w.close(job).Shared; left > w.Charges.Lag {
		t.Errorf("%d bytes are left", left)
	}
}

func TestForksDoNotEachCountWhatTheirParentHadNotTold(t *testing.T) {
	w := countingWorld()
	job, root := w.launch(Spec{}, event.ID{}, "/bin/pool")
	w.hold(root, 63*mib)
	for range 100 {
		child := w.newID()
		w.Fork(event.Fork{At: child.Start, Process: child, Creator: root, Space: w.newSpace(child, 64*mib)})
	}
	expect(t, "the private peak", w.close(job).Peak.Private, 64*mib)
}

func TestSamplesFindCopiesAndSharedMemory(t *testing.T) {
	w := newWorld()
	job, root := w.launch(Spec{}, event.ID{}, "/bin/pool")
	w.hold(root, 32*mib)
	child := w.fork(root)
	mapping := w.spaces[child]
	mapping.Now.RSS += 10 * mib
	w.Memory(event.Memory{At: w.tick(), Space: mapping})

	// The child has copied 8 MiB, so each of the two has half of the other 24.
	expect(t, "the members to sample", job.BeginSample(), []event.ID{root, child})
	w.EndSample(w.tick(), []PSS{{Process: root, Divided: 12 * mib}, {Process: child, Divided: 12 * mib, Shared: 10 * mib}})
	expect(t, "the memory", job.ledger.now.Memory, (32+8+10)*mib)

	job.BeginSample()
	w.EndSample(w.tick(), []PSS{{Process: root, Divided: 12 * mib}})
	expect(t, "the memory after a sample that missed the child", job.ledger.now.Memory, (32+8+10)*mib)

	w.hold(child, 32*mib)
	expect(t, "the memory once the child maps nothing", job.ledger.now.Memory, (32+8)*mib)
}

func TestOnlyAJobThatIsOlderThanAFileCanHaveMadeItsPages(t *testing.T) {
	w := countingWorld()
	outer, shell := w.launch(Spec{}, event.ID{}, "/bin/sh")
	w.share(shell, 40*mib, 40*mib)
	inner, root := w.launch(Spec{}, shell, "/bin/make")
	outer.FilesSince, inner.FilesSince = 100, 300
	w.share(root, 10*mib, 50*mib)
	w.Shared(event.Shared{At: w.tick(), Process: root, Change: -30 * mib, FileBorn: 200, Limit: 50 * mib})

	expect(t, "the inner job's shared memory", w.close(inner).Shared, 10*mib)
	expect(t, "the outer job's shared memory", w.close(outer).Shared, 20*mib)
}
