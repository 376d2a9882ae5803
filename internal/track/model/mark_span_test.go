package model

import (
	"fmt"
	"testing"

	"github.com/brood/brood/internal/track/event"
)

func growthByName(marks []Mark) map[string][2]int64 {
	all := map[string][2]int64{}
	for _, m := range marks {
		all[m.Name] = [2]int64{int64(m.Grew) / mib, m.Kept / mib}
	}
	return all
}

func TestGrowthLeavesOutWhatEarlierTestsKept(t *testing.T) {
	for way, mark := range map[string]func(*fakeKernel, event.ID, string){
		"brood mark": (*fakeKernel).mark,
		"an adapter": func(k *fakeKernel, p event.ID, name string) { k.send(p, event.Begin, name) },
	} {
		k := newFakeKernel()
		job, worker := k.newJob("python3")
		k.resize(worker, 10*mib)
		for _, test := range []struct {
			name      string
			peak, end uint64
		}{
			{"leaks", 130, 130}, {"flaky", 150, 140}, {"innocent", 150, 140},
			{"flaky", 200, 140}, {"frees", 140, 20}, {"last", 70, 70},
		} {
			mark(k, worker, test.name)
			k.resize(worker, test.peak*mib)
			k.resize(worker, test.end*mib)
		}
		k.exit(worker)
		marks := k.close(job).Marks
		expect(t, way, growthByName(marks), map[string][2]int64{
			"leaks": {120, 120}, "flaky": {60, 10}, "innocent": {10, 0}, "frees": {0, -120}, "last": {50, 50},
		})
		tries := marks[1].Spans
		between := marks[2].Spans[0]
		if len(tries) != 2 || tries[0].Ended != between.Started || tries[1].Started != between.Ended {
			t.Fatalf("%s: the tries are %+v, around %+v", way, tries, between)
		}
		expect(t, way+": the growth of the first try", tries[0].Grew, 20*mib)
	}
}

func TestAShellsLastCommandKeepsNothing(t *testing.T) {
	k := newFakeKernel()
	job, shell := k.newJob("sh")
	k.mark(shell, "build")
	k.exec(shell, "cc")
	k.resize(shell, 80*mib)
	k.exit(shell)
	expect(t, "growth", growthByName(k.close(job).Marks), map[string][2]int64{"build": {80, 0}})
}

func TestAnOpenSpanMayStillFreeWhatItHolds(t *testing.T) {
	k := newFakeKernel()
	job, worker := k.newJob("node")
	k.send(worker, event.Begin, "brief")
	k.resize(worker, 200*mib)
	expect(t, "meanwhile", growthByName(job.Snapshot(k.tick()).Marks), map[string][2]int64{"brief": {200, 200}})
	k.resize(worker, 0)
	marks := k.close(job).Marks
	expect(t, "afterwards", growthByName(marks), map[string][2]int64{"brief": {200, 0}})
	expect(t, "spans", len(marks[0].Spans), 1)
}

func TestAnOuterMarkAppliesAfterTheInnerOneEnds(t *testing.T) {
	k := newFakeKernel()
	job, script := k.newJob("sh")
	k.mark(script, "suite")
	worker := k.spawn(script, "node")
	k.send(worker, event.End, "") // Nothing is open yet.
	k.mark(worker, "test")
	k.mark(worker, "")
	child := k.spawn(worker, "server")
	k.resize(child, 30*mib)
	s := k.close(job)
	expect(t, "growth", growthByName(s.Marks), map[string][2]int64{"suite": {30, 30}, "test": {0, 0}})
	p := processIn(t, s, child)
	expect(t, "the child's marks", []string{*p.Mark, *p.PeakMark}, []string{"suite", "suite"})
}

func TestADiscardedSpanIsNotCounted(t *testing.T) {
	k := newFakeKernel()
	job, worker := k.newJob("node")
	k.send(worker, event.Discard, "")
	k.send(worker, event.Begin, "test")
	k.resize(worker, 90*mib)
	k.send(worker, event.Discard, "")
	k.send(worker, event.Begin, "test")
	k.resize(worker, 95*mib)
	marks := k.close(job).Marks
	expect(t, "growth", growthByName(marks), map[string][2]int64{"test": {5, 5}})
	expect(t, "spans", len(marks[0].Spans), 1)
}

func TestSpansAndWarningsAreBounded(t *testing.T) {
	k := newFakeKernel()
	job, worker := k.newJob("node")
	for i := range maxSpans + 10 {
		k.send(worker, event.Begin, "again")
		k.send(worker, event.Warn, fmt.Sprint(i/2))
	}
	k.resize(worker, 9*mib)
	k.send(worker, event.Begin, "late")
	k.send(worker, event.End, "")
	s := k.close(job)
	expect(t, "spans", []int{len(s.Marks[0].Spans), len(s.Marks[1].Spans), s.UnlistedSpans}, []int{maxSpans, 1, 10})
	expect(t, "the unlisted span's growth", s.Marks[0].Grew, 9*mib)
	expect(t, "warnings", s.MarkWarnings, []string{"0", "1", "2", "3", "4"})
}
