package model

import (
	"fmt"
	"slices"
	"testing"

	"github.com/brood/brood/internal/track/event"
)

const jestWorker = "/bin/node /app/node_modules/jest-worker/build/processChild.js"

// harness starts a job of 50 MiB that has set a mark of its own.
func (w *world) harness() (*Job, event.ID) {
	job, root := w.launch(Spec{}, event.ID{}, "harness")
	w.mark(root, "suite")
	w.hold(root, 50*mib)
	return job, root
}

func (w *world) worker(root event.ID, command string, size uint64) event.ID {
	worker := w.spawn(root, command)
	if command != jestWorker {
		w.say(worker, event.Begin, "test")
	}
	w.hold(worker, size*mib)
	return worker
}

func TestWorkersAreAlikeOrNothing(t *testing.T) {
	for name, c := range map[string]struct {
		commands []string
		sizes    []uint64
		want     *Workers
	}{
		"callers":        {[]string{"py", "py", "py"}, []uint64{70, 80, 90}, &Workers{3, "py", 50 * mib, 80 * mib}},
		"without marks":  {[]string{jestWorker, jestWorker}, []uint64{60, 100}, &Workers{2, "jest worker", 50 * mib, 80 * mib}},
		"idle":           {[]string{jestWorker, jestWorker}, []uint64{7, 7}, nil},
		"one":            {[]string{"py"}, []uint64{80}, nil},
		"unlike sizes":   {[]string{"py", "py"}, []uint64{30, 300}, nil},
		"unlike program": {[]string{"py", "rb"}, []uint64{80, 80}, nil},
	} {
		w := newWorld()
		job, root := w.harness()
		for i, command := range c.commands {
			w.worker(root, command, c.sizes[i])
		}
		expect(t, name, w.close(job).Workers, c.want)
	}
}

func TestWorkersThatTakeTurnsAreNone(t *testing.T) {
	w := newWorld()
	job, root := w.harness()
	for range 3 {
		w.exit(w.worker(root, "py", 80))
	}
	expect(t, "workers", w.close(job).Workers, nil)
}

func TestAWorkerHasItsDescendantsAndNotTheBuildBefore(t *testing.T) {
	w := newWorld()
	job, root := w.harness()
	build := w.spawn(root, "cc")
	w.hold(build, 900*mib)
	w.exit(build)
	for range 2 {
		script := w.spawn(w.worker(root, jestWorker, 40), "sh")
		w.mark(script, "inside a test")
		w.hold(script, 100*mib)
	}
	expect(t, "workers", w.close(job).Workers, &Workers{2, "jest worker", 50 * mib, 140 * mib})
}

func TestAForkedWorkerAddsOnlyItsOwnPages(t *testing.T) {
	w := newWorld()
	job, root := w.harness()
	for range 2 {
		worker := w.fork(root)
		w.say(worker, event.Begin, "test")
		w.hold(worker, 80*mib)
	}
	expect(t, "workers", w.close(job).Workers, &Workers{2, "harness", 50 * mib, 30 * mib})
}

func TestTheHeaviestLabelsHaveTheTimeline(t *testing.T) {
	w := newWorld()
	job, root := w.launch(Spec{}, event.ID{}, "make")
	for i := range 3 * maxIdleLabels {
		step := w.spawn(root, fmt.Sprint("step", i))
		w.hold(step, 5*mib)
		w.exit(step)
	}
	for range 30 {
		w.hold(w.spawn(root, "/usr/libexec/cc1"), mib)
	}
	if n := len(job.ledger.history.labels.sums); n > 2*maxIdleLabels {
		t.Errorf("%d labels are remembered", n)
	}
	s := w.close(job)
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
