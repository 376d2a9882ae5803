package model

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/brood/brood/internal/track/event"
)

func growthByName(marks []Mark) map[string][2]int {
	all := map[string][2]int{}
	for _, m := range marks {
		all[m.Name] = [2]int{int(m.Grew / mib), inMiB(m.Kept)}
	}
	return all
}

func TestGrowthLeavesOutWhatEarlierTestsKept(t *testing.T) {
	for way, mark := range map[string]func(*fakeKernel, event.ID, string){
		"brood mark": (*fakeKernel).mark,
		"an adapter": func(k *fakeKernel, p event.ID, name string) { k.send(p, event.BeginTest, name) },
	} {
		k := newFakeKernel()
		job, worker := k.newJob("python3")
		k.resize(worker, 10*mib)
		for _, test := range []struct {
			name      string
			peak, end uint64
		}{
			{"leaks", 130, 130}, {"flaky", 150, 140}, {"innocent", 150, 140},
			{"flaky", 200, 140}, {"last", 190, 190},
		} {
			mark(k, worker, test.name)
			k.resize(worker, test.peak*mib)
			k.resize(worker, test.end*mib)
		}
		k.exit(worker)
		marks := k.close(job).Marks
		expect(t, way, growthByName(marks), map[string][2]int{
			"leaks": {120, 120}, "flaky": {60, 10}, "innocent": {10, 0}, "last": {50, unknown},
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
	expect(t, "growth", growthByName(k.close(job).Marks), map[string][2]int{"build": {80, 0}})
}

func TestAnOpenSpanMayStillFreeWhatItHolds(t *testing.T) {
	k := newFakeKernel()
	job, worker := k.newJob("node")
	k.send(worker, event.BeginTest, "brief")
	k.resize(worker, 200*mib)
	expect(t, "meanwhile", growthByName(job.Snapshot(k.tick()).Marks), map[string][2]int{"brief": {200, unknown}})
	k.resize(worker, 0)
	marks := k.close(job).Marks
	expect(t, "afterwards", growthByName(marks), map[string][2]int{"brief": {200, unknown}})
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
	expect(t, "growth", growthByName(s.Marks), map[string][2]int{"suite": {30, 30}, "test": {0, 0}})
	p := processIn(t, s, child)
	expect(t, "the child's marks", []string{*p.Mark, *p.PeakMark}, []string{"suite", "suite"})
}

func TestADiscardedSpanIsNotCounted(t *testing.T) {
	k := newFakeKernel()
	job, worker := k.newJob("node")
	k.send(worker, event.Discard, "")
	k.send(worker, event.BeginTest, "test")
	k.resize(worker, 90*mib)
	k.send(worker, event.Discard, "")
	k.send(worker, event.BeginTest, "test")
	k.resize(worker, 95*mib)
	marks := k.close(job).Marks
	expect(t, "growth", growthByName(marks), map[string][2]int{"test": {5, unknown}})
	expect(t, "spans", len(marks[0].Spans), 1)
}

func TestSpansAndWarningsAreBounded(t *testing.T) {
	const maxLaterSpans = 50
	k := newFakeKernel()
	k.markLimits.laterSpans = maxLaterSpans
	job, worker := k.newJob("node")
	for i := range maxLaterSpans + 10 {
		k.send(worker, event.BeginTest, "again")
		k.send(worker, event.Warn, fmt.Sprint(i/2))
	}
	k.resize(worker, 9*mib)
	k.send(worker, event.BeginTest, "late")
	k.send(worker, event.End, "")
	s := k.close(job)
	expect(t, "spans", []int{len(s.Marks[0].Spans), len(s.Marks[1].Spans), s.MarkNotes.UnlistedSpans},
		[]int{maxLaterSpans + 1, 1, 9})
	expect(t, "the unlisted span's growth", s.Marks[0].Grew, 9*mib)
	expect(t, "warnings", s.MarkNotes.AdapterWarnings, []string{"0", "1", "2", "3", "4"})
}

func TestASpanHasItsWorkerAndItsOutcome(t *testing.T) {
	s := newSuite()
	s.test("flaky")
	s.send(s.worker, event.BeginFile, "a hook in the first try")
	s.test("flaky")
	s.send(s.worker, event.Conclude, "failed")
	s.during("flaky", func() { s.send(s.worker, event.Conclude, "passed") })
	s.test("flaky")
	marks := s.end()
	var outcomes []event.Outcome
	for _, span := range append(marks[0].Spans, marks[1].Spans...) {
		outcomes = append(outcomes, span.Outcome)
		expect(t, "the worker", span.Worker, s.worker)
	}
	expect(t, "outcomes", outcomes, []event.Outcome{"failed", "failed", "passed", "", ""})
}

func TestOnlyAnOutdatedAdapterIsNoted(t *testing.T) {
	for verb, want := range map[event.Verb][]string{'+': {"worker"}, 't': {"worker"}, event.BeginTest: nil} {
		s := newSuite()
		s.mark(s.worker, "a step")
		s.send(s.worker, verb, "first")
		s.send(s.worker, verb, "second")
		closed := s.close(s.job)
		expect(t, string(verb), closed.MarkNotes.OutdatedAdapters, want)
		expect(t, "marks", len(closed.Marks), 3)
	}
}

func TestNamesAreBoundedAndABriefSnapshotHasTheNotableOnes(t *testing.T) {
	const names = 100
	s := newSuite()
	s.markLimits = markLimits{names: names, nameBytes: 300, laterSpans: 10, brief: 10}
	s.test("leaks", 50)
	s.test(strings.Repeat("too long", 40))
	s.test("heavy", 90, -90)
	for i := range names {
		s.send(s.worker, event.BeginTest, strconv.Itoa(i))
	}
	s.send(s.worker, event.BeginTest, "7")

	brief := s.job.Brief(s.tick())
	want := map[string][2]int{"leaks": {50, 50}, "heavy": {90, 0}, "7": {0, unknown}}
	expect(t, "the brief marks", growthByName(brief.Marks), want)
	expect(t, "omitted", brief.OmittedMarks, names-3)

	closed := s.close(s.job)
	expect(t, "kept and dropped", []int{len(closed.Marks), closed.MarkNotes.DroppedSpans}, []int{names, 3})
	expect(t, "gaps", closed.Gaps, nil)
}
