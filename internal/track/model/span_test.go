package model

import (
	"fmt"
	"testing"

	"github.com/brood/brood/internal/track/event"
)

// say sends a message as an adapter does.
func (w *world) say(p event.ID, verb event.Verb, text string) {
	w.Mark(event.Mark{At: w.tick(), Process: p, Verb: verb, Text: []byte(text)})
}

func growthByName(marks []Mark) map[string][2]int64 {
	all := map[string][2]int64{}
	for _, m := range marks {
		all[m.Name] = [2]int64{int64(m.Grew) / mib, m.Kept / mib}
	}
	return all
}

func TestGrowthLeavesOutWhatEarlierTestsKept(t *testing.T) {
	for way, mark := range map[string]func(*world, event.ID, string){
		"brood mark": (*world).mark,
		"an adapter": func(w *world, p event.ID, name string) { w.say(p, event.Begin, name) },
	} {
		w := newWorld()
		job, worker := w.launch(Spec{}, event.ID{}, "python3")
		w.hold(worker, 10*mib)
		for _, test := range []struct {
			name      string
			peak, end uint64
		}{{"leaks", 130, 130}, {"flaky", 150, 140}, {"innocent", 150, 140}, {"flaky", 200, 140}, {"frees", 140, 20}, {"last", 70, 70}} {
			mark(w, worker, test.name)
			w.hold(worker, test.peak*mib)
			w.hold(worker, test.end*mib)
		}
		w.exit(worker)
		marks := w.close(job).Marks
		expect(t, way, growthByName(marks), map[string][2]int64{
			"leaks": {120, 120}, "flaky": {60, 10}, "innocent": {10, 0}, "frees": {0, -120}, "last": {50, 50},
		})
		tries, between := marks[1].Spans, marks[2].Spans[0]
		if len(tries) != 2 || tries[0].Ended != between.Started || tries[1].Started != between.Ended || tries[0].Grew != 20*mib {
			t.Errorf("%s: the tries are %+v, around %+v", way, tries, between)
		}
	}
}

func TestAShellsLastCommandKeepsNothing(t *testing.T) {
	w := newWorld()
	job, shell := w.launch(Spec{}, event.ID{}, "sh")
	w.mark(shell, "build")
	w.exec(shell, "cc")
	w.hold(shell, 80*mib)
	w.exit(shell)
	expect(t, "growth", growthByName(w.close(job).Marks), map[string][2]int64{"build": {80, 0}})
}

func TestAnOpenSpanMayStillFreeWhatItHolds(t *testing.T) {
	w := newWorld()
	job, worker := w.launch(Spec{}, event.ID{}, "node")
	w.say(worker, event.Begin, "brief")
	w.hold(worker, 200*mib)
	expect(t, "meanwhile", growthByName(job.Snapshot(w.tick()).Marks), map[string][2]int64{"brief": {200, 200}})
	w.hold(worker, 0)
	marks := w.close(job).Marks
	expect(t, "afterwards", growthByName(marks), map[string][2]int64{"brief": {200, 0}})
	expect(t, "spans", len(marks[0].Spans), 1)
}

func TestAfterItsEndAnOuterMarkApplies(t *testing.T) {
	w := newWorld()
	job, script := w.launch(Spec{}, event.ID{}, "sh")
	w.mark(script, "suite")
	worker := w.spawn(script, "node")
	w.say(worker, event.End, "") // Nothing is open yet.
	w.mark(worker, "test")
	w.mark(worker, "")
	child := w.spawn(worker, "server")
	w.hold(child, 30*mib)
	s := w.close(job)
	expect(t, "growth", growthByName(s.Marks), map[string][2]int64{"suite": {30, 30}, "test": {0, 0}})
	expect(t, "the child's marks", []string{*processIn(t, s, child).Mark, *processIn(t, s, child).PeakMark}, []string{"suite", "suite"})
}

func TestADiscardedSpanIsNoTry(t *testing.T) {
	w := newWorld()
	job, worker := w.launch(Spec{}, event.ID{}, "node")
	w.say(worker, event.Discard, "")
	w.say(worker, event.Begin, "test")
	w.hold(worker, 90*mib)
	w.say(worker, event.Discard, "")
	w.say(worker, event.Begin, "test")
	w.hold(worker, 95*mib)
	marks := w.close(job).Marks
	expect(t, "growth", growthByName(marks), map[string][2]int64{"test": {5, 5}})
	expect(t, "spans", len(marks[0].Spans), 1)
}

func TestSpansAndWarningsAreBounded(t *testing.T) {
	w := newWorld()
	job, worker := w.launch(Spec{}, event.ID{}, "node")
	for i := range maxSpans + 10 {
		w.say(worker, event.Begin, "again")
		w.say(worker, event.Warn, fmt.Sprint(i/2))
	}
	w.hold(worker, 9*mib)
	w.say(worker, event.Begin, "late")
	w.say(worker, event.End, "")
	s := w.close(job)
	expect(t, "spans", []int{len(s.Marks[0].Spans), len(s.Marks[1].Spans), s.UnlistedSpans}, []int{maxSpans, 1, 10})
	expect(t, "the unlisted span's growth", s.Marks[0].Grew, 9*mib)
	expect(t, "warnings", s.MarkWarnings, []string{"0", "1", "2", "3", "4"})
}
