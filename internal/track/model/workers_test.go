package model

import (
	"testing"
	"time"

	"github.com/brood/brood/internal/track/event"
)

const jestWorker = "/bin/node /app/node_modules/jest-worker/build/processChild.js"

// harness starts a job of 50 MiB that has set a mark of its own.
func (k *fakeKernel) harness() (*Job, event.ID) {
	job, root := k.newJob("harness")
	k.mark(root, "suite")
	k.resize(root, 50*mib)
	return job, root
}

func (k *fakeKernel) worker(root event.ID, command string, sizeMiB uint64) event.ID {
	worker := k.spawn(root, command)
	if command != jestWorker {
		k.send(worker, event.BeginTest, "test")
	}
	k.wait(time.Second)
	k.resize(worker, sizeMiB*mib)
	return worker
}

func TestOnlySimilarWorkersAreReported(t *testing.T) {
	for name, c := range map[string]struct {
		commands []string
		sizes    []uint64
		want     *Workers
	}{
		"callers":    {[]string{"py", "py", "py"}, []uint64{70, 80, 90}, &Workers{3, "py", 50 * mib, 80 * mib}},
		"no marks":   {[]string{jestWorker, jestWorker}, []uint64{60, 100}, &Workers{2, "jest worker", 50 * mib, 80 * mib}},
		"idle":       {[]string{jestWorker, jestWorker}, []uint64{7, 7}, nil},
		"one":        {[]string{"py"}, []uint64{80}, nil},
		"two sizes":  {[]string{"py", "py"}, []uint64{30, 300}, nil},
		"two labels": {[]string{"py", "rb"}, []uint64{80, 80}, nil},
	} {
		k := newFakeKernel()
		job, root := k.harness()
		for i, command := range c.commands {
			k.worker(root, command, c.sizes[i])
		}
		expect(t, name, k.close(job).Workers, c.want)
	}
}

func TestWorkersThatNeverOverlapAreNotReported(t *testing.T) {
	k := newFakeKernel()
	job, root := k.harness()
	for range 3 {
		k.exit(k.worker(root, "py", 80))
	}
	expect(t, "workers", k.close(job).Workers, nil)
}

func TestAWorkerHasItsDescendantsAndNotTheBuildBefore(t *testing.T) {
	k := newFakeKernel()
	job, root := k.harness()
	build := k.spawn(root, "cc")
	k.resize(build, 900*mib)
	k.exit(build)
	for range 2 {
		script := k.spawn(k.worker(root, jestWorker, 40), "sh")
		k.mark(script, "inside a test")
		k.resize(script, 100*mib)
	}
	expect(t, "workers", k.close(job).Workers, &Workers{Count: 2, Label: "jest worker", Base: 50 * mib, Each: 140 * mib})
}

func TestAForkedWorkerAddsOnlyItsOwnPages(t *testing.T) {
	k := newFakeKernel()
	job, root := k.harness()
	for range 2 {
		worker := k.fork(root)
		k.send(worker, event.BeginTest, "test")
		k.resize(worker, 80*mib)
	}
	expect(t, "workers", k.close(job).Workers, &Workers{Count: 2, Label: "harness", Base: 50 * mib, Each: 30 * mib})
}

// Vitest 4 and 5 do this, also with one worker.
func TestAWorkerThatStartsWhileTheLastExitsIsNotBesideIt(t *testing.T) {
	for _, withAdapter := range []bool{false, true} {
		k := newFakeKernel()
		job, root := k.harness()
		last := k.worker(root, jestWorker, 100)
		for range 3 {
			next := k.spawn(root, jestWorker)
			if withAdapter {
				k.send(last, event.BeginTest, "test")
				k.send(last, event.End, "")
				k.send(next, event.BeginLoad, "file")
			}
			k.resize(next, 30*mib)
			k.exit(last)
			k.wait(time.Second)
			k.resize(next, 100*mib)
			last = next
		}
		expect(t, "workers", k.close(job).Workers, nil)
	}
}

func TestWorkersThatOverlapOnlyWhileTheyAreLightAreNotReported(t *testing.T) {
	k := newFakeKernel()
	job, root := k.harness()
	first := k.worker(root, "py", 200)
	k.resize(first, 5*mib)
	second := k.worker(root, "py", 5)
	k.exit(first)
	k.resize(second, 200*mib)
	expect(t, "workers", k.close(job).Workers, nil)
}
