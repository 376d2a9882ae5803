package model

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model/memory"
)

// newChargingKernel returns a kernel that reports charges, as the BPF source usually does.
func newChargingKernel() *fakeKernel {
	k := newFakeKernel()
	k.Charges = memory.Charges{Followed: true, Lag: mib}
	return k
}

func (k *fakeKernel) changeShared(by event.ID, change int64, limit uint64) {
	k.Shared(event.Shared{At: k.tick(), Process: by, Change: change, Limit: limit})
}

func TestEachMarkHasItsOwnPeakOfMemory(t *testing.T) {
	k := newChargingKernel()
	job, root := k.newJob("/bin/sh")
	worker, server := k.spawn(root, "/bin/worker"), k.spawn(root, "/bin/Xvfb")
	k.changeShared(worker, 15*mib, 15*mib)
	k.mark(worker, "draws")
	k.changeShared(worker, 25*mib, 40*mib)
	k.resize(worker, 10*mib)
	k.changeShared(server, -40*mib, 0)
	k.mark(worker, "computes")
	k.resize(worker, 30*mib)

	marks := k.close(job).Marks
	for i, want := range [][]uint64{{10 * mib, 40 * mib, 50 * mib}, {30 * mib, 0, 30 * mib}} {
		peak := marks[i].Peak
		expect(t, "private, shared and memory of "+marks[i].Name, []uint64{peak.Private, peak.Shared, peak.Memory}, want)
	}
}

func TestWhatAnOutsiderFreedDoesNotComeBack(t *testing.T) {
	k := newChargingKernel()
	job, root := k.newJob("/bin/sh")
	k.changeShared(root, 40*mib, 40*mib)
	k.changeShared(event.ID{}, 0, 0)
	k.changeShared(event.ID{}, 0, 500*mib)
	if left := k.close(job).Shared; left > k.Charges.Lag {
		t.Errorf("%d bytes are left", left)
	}
}

func TestForksDoNotEachCountTheUnreportedGrowthOfTheirParent(t *testing.T) {
	k := newChargingKernel()
	job, root := k.newJob("/bin/pool")
	k.resize(root, 63*mib)
	for range 100 {
		child := k.newID()
		k.Fork(event.Fork{At: child.Start, Process: child, Creator: root, Space: k.newSpace(child, 64*mib)})
	}
	expect(t, "the private peak", k.close(job).Peak.Private, 64*mib)
}

func TestSamplesFindCopiesAndSharedMemory(t *testing.T) {
	k := newFakeKernel()
	job, root := k.newJob("/bin/pool")
	k.resize(root, 32*mib)
	child := k.fork(root)
	mapping := k.spaces[child]
	mapping.Now.RSS += 10 * mib
	k.Memory(event.Memory{At: k.tick(), Space: mapping})

	// The child has copied 8 MiB, so each of the two has half of the other 24.
	expect(t, "the members to sample", job.BeginSample(), []event.ID{root, child})
	ofRoot := PSS{Process: root, Divided: 12 * mib}
	k.EndSample(k.tick(), []PSS{ofRoot, {Process: child, Divided: 12 * mib, Shared: 10 * mib}})
	expect(t, "the memory", job.Memory(), (32+8+10)*mib)

	job.BeginSample()
	k.EndSample(k.tick(), []PSS{ofRoot})
	expect(t, "the memory after a sample that missed the child", job.Memory(), (32+8+10)*mib)

	k.resize(child, 32*mib)
	expect(t, "the memory once the child maps nothing", job.Memory(), (32+8)*mib)
}

func TestOnlyAJobThatIsOlderThanAFileCanHaveCreatedItsPages(t *testing.T) {
	k := newChargingKernel()
	outer, shell := k.newJob("/bin/sh")
	k.changeShared(shell, 40*mib, 40*mib)
	inner, root := k.launch(Spec{}, shell, "/bin/make")
	outer.FilesSince, inner.FilesSince = 100, 300
	k.changeShared(root, 10*mib, 50*mib)
	k.Shared(event.Shared{At: k.tick(), Process: root, Change: -30 * mib, FileCreated: 200, Limit: 50 * mib})

	expect(t, "the inner job's shared memory", k.close(inner).Shared, 10*mib)
	expect(t, "the outer job's shared memory", k.close(outer).Shared, 20*mib)
}

func TestTheLargestLabelsGetTheTimelinesSlots(t *testing.T) {
	k := newFakeKernel()
	job, root := k.newJob("make")
	for i := range 3000 {
		step := k.spawn(root, fmt.Sprint("step", i))
		k.resize(step, 5*mib)
		k.exit(step)
	}
	for range 30 {
		k.resize(k.spawn(root, "/usr/libexec/cc1"), mib)
	}
	s := k.close(job)
	slot := slices.Index(s.Labels[:], "cc1 (gcc)")
	if slot < 0 {
		t.Fatalf("the labels are %q", s.Labels)
	}
	expect(t, "the compilers' memory", s.Timeline[len(s.Timeline)-1].ByLabel[slot], 30*mib)
	for _, sample := range s.Timeline {
		if sample.Processes == 2 && sample.ByLabel[slot] > 0 {
			t.Errorf("a step's memory shows as the compilers': %+v", sample)
		}
	}
}

func TestAnOverflowingSumIsUnknown(t *testing.T) {
	k := newFakeKernel()
	job, root := k.newJob("/bin/sh")
	child := k.fork(root)
	k.resize(root, math.MaxUint64-1)
	k.resize(child, 2)
	s := k.close(job)
	expect(t, "the peak is known", s.Peak.Known, false)
	expect(t, "the number of gaps", len(s.Gaps), 1)
}

// The kernel frees a process's pages and closes its files after its exit event.
func TestWhatAnExitFreesAfterItsEventIsSubtracted(t *testing.T) {
	for name, endsBeforeExit := range map[string]bool{"Linux 6.16": false, "an older kernel": true} {
		k := newChargingKernel()
		job, root := k.newJob("/bin/pool")
		k.resize(root, 32*mib)
		child := k.fork(root)
		k.fork(root)
		k.changeShared(child, 5*mib, 100*mib)
		copier := k.spaces[root]
		copier.Charged += 8 * mib
		k.Memory(event.Memory{At: k.tick(), Space: copier})

		space := k.spaces[child]
		if endsBeforeExit {
			k.Memory(event.Memory{At: k.tick(), Space: space, Ended: true})
			delete(k.spaces, child)
		}
		k.exit(child)
		k.Freed(event.Freed{At: k.tick(), Space: space.ID, Least: 4 * mib, Most: 4 * mib})
		k.changeShared(child, -5*mib, 100*mib)

		// Of the 4 MiB that were freed, Lag is held back against charges that may still come.
		expect(t, name+": the memory", job.Memory(), (32+8-4)*mib+k.Charges.Lag)
		s := k.close(job)
		parts := s.SharedAtMemoryPeak
		for _, holder := range s.AtMemoryPeak {
			parts += holder.Private
		}
		expect(t, name+": the peak and its parts", []uint64{s.Peak.Memory, parts}, []uint64{45 * mib, 45 * mib})
	}
}
