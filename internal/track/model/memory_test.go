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
	k.Charges = memory.Charges{Followed: true, Files: true, Lag: mib}
	return k
}

// fakeFile is a file in tmpfs.
type fakeFile struct {
	kernel *fakeKernel
	state  event.File
}

func (k *fakeKernel) newFile() *fakeFile { return &fakeFile{k, event.File{ID: uint64(k.tick())}} }

// add adds pages. A process that is not tracked causes no event.
func (f *fakeFile) add(by event.ID, bytes uint64) *fakeFile {
	f.state.Held += bytes
	if by != (event.ID{}) {
		f.state.Added += bytes
		f.state.Adder = by
		f.send()
	}
	return f
}

func (f *fakeFile) free(bytes uint64) {
	f.state.Held -= bytes
	f.state.Freed += bytes
	f.send()
}

func (f *fakeFile) send() {
	f.state.At = f.kernel.tick()
	f.kernel.File(f.state)
}

func TestEachMarkHasItsOwnPeakOfMemory(t *testing.T) {
	k := newChargingKernel()
	job, root := k.newJob("/bin/sh")
	worker := k.spawn(root, "/bin/worker")
	canvas := k.newFile().add(worker, 15*mib)
	k.mark(worker, "draws")
	canvas.add(worker, 25*mib)
	k.resize(worker, 10*mib)
	canvas.free(40 * mib)
	k.mark(worker, "computes")
	k.resize(worker, 30*mib)

	marks := k.close(job).Marks
	for i, want := range [][]uint64{{10 * mib, 40 * mib, 50 * mib}, {30 * mib, 0, 30 * mib}} {
		peak := marks[i].Peak
		expect(t, "private, shared and memory of "+marks[i].Name, []uint64{peak.Private, peak.Shared, peak.Memory}, want)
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
	job.EndSample(k.tick(), Sample{Readings: []PSS{ofRoot, {Process: child, Divided: 12 * mib, Shared: 10 * mib}}})
	expect(t, "the memory", job.Memory(), (32+8+10)*mib)

	job.BeginSample()
	job.EndSample(k.tick(), Sample{Readings: []PSS{ofRoot}})
	expect(t, "the memory after a sample that missed the child", job.Memory(), (32+8+10)*mib)

	k.resize(child, 32*mib)
	expect(t, "the memory once the child maps nothing", job.Memory(), (32+8)*mib)
}

func TestAFreeCountsOnlyForThoseWhoAddedToTheFile(t *testing.T) {
	k := newChargingKernel()
	outer, shell := k.newJob("/bin/sh")
	spool := k.newFile().add(shell, 40*mib)
	inner, root := k.launch(Spec{}, shell, "/bin/make")
	k.newFile().add(root, 10*mib)
	spool.free(30 * mib)

	expect(t, "the inner job's shared memory", k.close(inner).Shared, 10*mib)
	expect(t, "the outer job's shared memory", k.close(outer).Shared, 20*mib)
}

func TestAFreeFromAFileOfTwoOwnersWidensTheRange(t *testing.T) {
	k := newChargingKernel()
	job, root := k.newJob("/bin/sh")
	log := k.newFile().add(event.ID{}, 100*mib).add(root, 30*mib)
	log.free(110 * mib)
	k.resize(root, 200*mib)

	s := k.close(job)
	// Each end has a margin of Lag. The 20 MiB that are left may or may not be the job's.
	expect(t, "the range", []uint64{s.Range.Lower, s.Range.Upper}, []uint64{199 * mib, 221 * mib})
	expect(t, "its cause", s.Range.Doubts.MixedFiles, 20*mib)
}

func TestPagesThatVanishedInSwapLeaveTheLowerEnd(t *testing.T) {
	k := newChargingKernel()
	job, root := k.newJob("/bin/sh")
	file := k.newFile().add(root, 50*mib)
	k.resize(root, 80*mib)
	file.state.Late = true
	file.free(50 * mib)

	s := k.close(job)
	expect(t, "the range", []uint64{s.Range.Lower, s.Range.Upper}, []uint64{79 * mib, 131 * mib})
}

func TestLazilyFreedPagesAreOutsideTheLowerEndUntilASampleFindsThemInUse(t *testing.T) {
	k := newChargingKernel()
	job, root := k.newJob("/bin/allocator")
	space := k.spaces[root]
	space.Now.Private, space.LazilyFreed = 300*mib, 200*mib
	k.Memory(event.Memory{At: k.tick(), Space: space})
	expect(t, "what it certainly holds", job.ProvenByCounters(), 99*mib)
	expect(t, "the need for a sample", job.NeedForSample(), memory.Urgent)

	job.BeginSample()
	proven := job.EndSample(k.tick(), Sample{Readings: []PSS{{Process: root, Lazy: 50 * mib}}})
	expect(t, "what the sample proves", proven, 249*mib)
	s := k.close(job)
	expect(t, "the range", []uint64{s.Range.Lower, s.Range.Upper}, []uint64{249 * mib, 301 * mib})
}

// By the sizes alone, the fork still shares all its pages and counts none.
func TestAForksOwnLazyFreesAreOutsideTheLowerEndWhoeverCountsThem(t *testing.T) {
	k := newChargingKernel()
	job, root := k.newJob("/bin/pool")
	k.resize(root, 40*mib)
	child := k.fork(root)
	space := k.spaces[child]
	space.LazilyFreed = 10 * mib
	k.Memory(event.Memory{At: k.tick(), Space: space})
	expect(t, "what it certainly holds", job.ProvenByCounters(), 29*mib)
}

func TestLazyFreesThatNoEventShowedLeaveTheLowerEndOnce(t *testing.T) {
	for name, stray := range map[string]uint64{"the host counted them": 100 * mib, "only a sample finds them": 0} {
		k := newChargingKernel()
		job, root := k.newJob("/bin/allocator")
		since := k.tick()
		k.resize(root, 200*mib)
		job.DoubtStrayLazyFrees(stray, since)
		expect(t, name+": what it certainly holds", job.ProvenByCounters(), 199*mib-stray)

		job.BeginSample()
		job.EndSample(k.tick(), Sample{Readings: []PSS{{Process: root, Lazy: 100 * mib}}})
		r := k.close(job).Range
		expect(t, name+": the lower ends", []uint64{r.Lower, r.Proven}, []uint64{99 * mib, 99 * mib})
	}
}

func TestOnlyMappedPagesThatAreCertainlyItsOwnAreProven(t *testing.T) {
	k := newFakeKernel()
	job, root := k.newJob("/bin/reader")
	space := k.spaces[root]
	space.Now = event.Usage{RSS: 201 * mib, Private: mib}
	k.Memory(event.Memory{At: k.tick(), Space: space})
	job.BeginSample()
	sample := Sample{Readings: []PSS{{Process: root, Private: mib, Shared: 200 * mib}}, OwnShared: 20 * mib}
	expect(t, "what is proven", job.EndSample(k.tick(), sample), 21*mib)
	expect(t, "the best figure", job.Memory(), 201*mib)
}

func TestAnAuditTakesDriftOutOfThePeak(t *testing.T) {
	k := newChargingKernel()
	job, root := k.newJob("/bin/pool")
	k.resize(root, 64*mib)
	child := k.fork(root)
	drifted := k.spaces[child]
	drifted.Charged += 60 * mib
	k.Memory(event.Memory{At: k.tick(), Space: drifted})
	expect(t, "what it certainly holds", job.ProvenByCounters(), 63*mib)
	expect(t, "the need for a sample", job.NeedForSample(), memory.Urgent)

	// The two still share all but 4 MiB.
	job.BeginSample()
	readings := []PSS{{Process: root, Divided: 30 * mib}, {Process: child, Divided: 30 * mib}}
	job.EndSample(k.tick(), Sample{Readings: readings})
	expect(t, "the need for another", job.NeedForSample(), memory.Routine)
	s := k.close(job)
	expect(t, "the peaks", []uint64{s.Peak.Private, s.Peak.Memory, s.Range.Lower}, []uint64{68 * mib, 68 * mib, 67 * mib})
	var parts, charted uint64
	for _, holder := range s.AtMemoryPeak {
		parts += holder.Private
	}
	for _, sample := range s.Timeline {
		charted = max(charted, sample.Private)
	}
	expect(t, "the parts and the timeline's highest", []uint64{parts, charted}, []uint64{68 * mib, 68 * mib})
}

func TestForksThatAreFoundLateShareTheirPages(t *testing.T) {
	k := newFakeKernel()
	job, root := k.newJob("/bin/sleep")
	parent := k.spaces[root]
	parent.Stack = 1
	k.Memory(event.Memory{At: k.tick(), Space: parent})
	for _, stack := range []uint64{2, 2, 2, 3} {
		child := k.newID()
		space := k.newSpace(child, 100*mib)
		space.Stack = stack
		k.Found(event.Found{At: k.tick(), Process: child, Parent: root, Forked: true, Space: space})
	}
	expect(t, "the peak of two programs' forks", k.close(job).Peak.Private, 200*mib)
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
		memfd := k.newFile().add(child, 5*mib)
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
		memfd.free(5 * mib)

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
