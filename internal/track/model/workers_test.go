package model

import (
	"fmt"
	"math"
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

// startWorkers starts one for each size, and lets them run for a while.
func (k *fakeKernel) startWorkers(root event.ID, command string, sizesMiB ...uint64) (workers []event.ID) {
	for range sizesMiB {
		worker := k.spawn(root, command)
		if command != jestWorker {
			k.send(worker, event.BeginTest, "test")
		}
		workers = append(workers, worker)
	}
	k.wait(time.Second)
	for i, worker := range workers {
		k.resize(worker, sizesMiB[i]*mib)
	}
	k.wait(10 * time.Second)
	return workers
}

// sizesOf describes the workers' memory in MiB.
func sizesOf(s Snapshot) string {
	w := s.Workers.Heaviest
	if w == nil {
		return "none"
	}
	inMiB := func(bytes uint64) uint64 { return (bytes + mib/2) / mib }
	words := fmt.Sprintf("%d+%d*%d, heaviest", inMiB(w.Base), w.Count, inMiB(w.Each))
	for _, peak := range w.Heaviest {
		words += fmt.Sprint(" ", inMiB(peak))
	}
	if w.Uneven {
		words += ", uneven"
	}
	return words
}

func TestTheSizesOfWorkers(t *testing.T) {
	for name, c := range map[string]struct {
		command string
		sizes   []uint64
		want    string
	}{
		"callers":   {"py", []uint64{70, 80, 90}, "50+3*80, heaviest 90"},
		"no marks":  {jestWorker, []uint64{60, 100}, "50+2*80, heaviest 100"},
		"idle":      {jestWorker, []uint64{7, 7}, "none"},
		"one":       {"py", []uint64{80}, "50+1*80, heaviest 80"},
		"one heavy": {"py", []uint64{30, 300}, "50+2*165, heaviest 300, uneven"},
		"two heavy": {"py", []uint64{20, 300, 20, 260}, "50+4*150, heaviest 300 260, uneven"},
	} {
		k := newFakeKernel()
		job, root := k.harness()
		k.startWorkers(root, c.command, c.sizes...)
		expect(t, name, sizesOf(k.close(job)), c.want)
	}
}

func TestTestsInProgramsOfTheirOwnAreOneKindOfWorker(t *testing.T) {
	k := newFakeKernel()
	job, root := k.harness()
	k.startWorkers(root, "cart", 80)
	k.startWorkers(root, "mail", 80)
	s := k.close(job)
	expect(t, "sizes", sizesOf(s), "50+2*80, heaviest 80")
	expect(t, "label", s.Workers.Heaviest.Label, "")
}

func TestScriptsThatSetStepsAreNoWorkers(t *testing.T) {
	k := newFakeKernel()
	job, root := k.harness()
	expect(t, "one script", job.Snapshot(k.tick()).Workers, WorkersView{})
	for _, command := range []string{"lint", "build"} {
		script := k.spawn(root, command)
		k.mark(script, command)
		k.resize(script, 80*mib)
	}
	expect(t, "two scripts", k.close(job).Workers, WorkersView{AreMixed: true})
}

func TestAWorkerHasItsDescendantsAndNotTheBuildBefore(t *testing.T) {
	k := newFakeKernel()
	job, root := k.harness()
	build := k.spawn(root, "cc")
	k.resize(build, 900*mib)
	k.exit(build)
	for _, worker := range k.startWorkers(root, jestWorker, 40, 40) {
		script := k.spawn(worker, "sh")
		k.mark(script, "inside a test")
		k.resize(script, 100*mib)
	}
	s := k.close(job)
	expect(t, "sizes", sizesOf(s), "50+2*140, heaviest 140")
	expect(t, "the rest", s.Workers.Heaviest.Rest, 950*mib)
}

func TestWhatAWorkerLoadsBeforeItsFirstMarkIsItsOwn(t *testing.T) {
	k := newFakeKernel()
	job, root := k.harness()
	workers := []event.ID{k.spawn(root, "py"), k.spawn(root, "py"), k.spawn(root, "py")}
	for _, worker := range workers {
		k.resize(worker, 40*mib)
	}
	for _, worker := range workers {
		k.mark(worker, "step")
	}
	k.wait(time.Second)
	s := k.close(job)
	expect(t, "sizes", sizesOf(s), "50+3*40, heaviest 40")
	expect(t, "the rest", s.Workers.Heaviest.Rest, 50*mib)
}

func TestTheBaseIsTheMostThatTheHarnessHeldBesideItsWorkers(t *testing.T) {
	k := newFakeKernel()
	job, root := k.harness()
	workers := k.startWorkers(root, "py", 80, 80)
	k.resize(workers[0], 10*mib)
	k.resize(root, 70*mib)
	expect(t, "sizes", sizesOf(k.close(job)), "70+2*80, heaviest 80")
}

func TestAForkedWorkerAddsOnlyItsOwnPages(t *testing.T) {
	k := newFakeKernel()
	job, root := k.harness()
	for range 2 {
		worker := k.fork(root)
		k.send(worker, event.BeginTest, "test")
		k.resize(worker, 80*mib)
	}
	expect(t, "sizes", sizesOf(k.close(job)), "50+2*30, heaviest 30")
}

// Vitest 4 and 5 do this, also with one worker.
func TestAWorkerThatStartsWhileTheLastExitsIsNotBesideIt(t *testing.T) {
	for _, withAdapter := range []bool{false, true} {
		k := newFakeKernel()
		job, root := k.harness()
		last := k.startWorkers(root, jestWorker, 100)[0]
		for range 20 {
			next := k.spawn(root, jestWorker)
			if withAdapter {
				k.send(last, event.BeginTest, "test")
				k.send(last, event.End, "")
				k.send(next, event.BeginLoad, "file")
			}
			k.resize(next, 30*mib)
			k.wait(50 * time.Millisecond)
			k.exit(last)
			k.wait(time.Second)
			k.resize(next, 100*mib)
			last = next
		}
		expect(t, "sizes", sizesOf(k.close(job)), "50+1*100, heaviest 100")
	}
}

func TestWorkersThatOverlapOnlyWhileTheyAreLightCountWithTheirPeaks(t *testing.T) {
	k := newFakeKernel()
	job, root := k.harness()
	workers := k.startWorkers(root, "py", 200, 0)
	k.resize(workers[0], 0)
	k.resize(workers[1], 200*mib)
	expect(t, "sizes", sizesOf(k.close(job)), "50+2*200, heaviest 200, uneven")
}

func TestOnlyASteadyRiseIsBuildup(t *testing.T) {
	for name, c := range map[string]struct {
		sizes []uint64
		want  uint64
	}{
		"steady":          {[]uint64{100, 150, 200, 250}, 50},
		"level":           {[]uint64{100, 250, 250, 250}, 0},
		"late heavy test": {[]uint64{100, 100, 100, 250}, 0},
	} {
		k := newFakeKernel()
		job, root := k.harness()
		workers := []event.ID{k.spawn(root, jestWorker), k.spawn(root, jestWorker)}
		for _, size := range c.sizes {
			k.wait(time.Second)
			for _, worker := range workers {
				k.resize(worker, size*mib)
			}
			k.wait(time.Second)
		}
		expect(t, name, k.close(job).Workers.Heaviest.Buildup, c.want*mib)
	}
}

// busyProcesses sends readings of processes that run and wait for these shares of their time.
type busyProcesses struct {
	*fakeKernel
	totals map[event.ID]event.CPUTime
}

type load struct {
	process   event.ID
	run, wait float64
}

func (k busyProcesses) runFor(d time.Duration, loads ...load) {
	const window = 100 * time.Millisecond
	for range d / window {
		k.wait(window)
		for _, l := range loads {
			total := k.totals[l.process]
			total.Run += time.Duration(l.run * float64(window))
			total.Wait += time.Duration(l.wait * float64(window))
			k.totals[l.process] = total
			k.CPU(event.CPU{At: k.clock, Process: l.process, CPUTime: total})
		}
		k.EndCPUWindow(k.clock)
	}
}

func eachCPUs(s Snapshot) float64 {
	w := s.Workers.Heaviest
	return math.Round(100*float64(w.CPU)/float64(w.Unstarved)) / 100
}

// twoWorkers starts a harness with two workers of 80 MiB.
func twoWorkers(command string) (k busyProcesses, job *Job, root, a, b event.ID) {
	k = busyProcesses{newFakeKernel(), map[event.ID]event.CPUTime{}}
	job, root = k.harness()
	k.runFor(5*time.Second, load{root, 1, 0}) // The build before is not the workers'.
	a, b = k.spawn(root, command), k.spawn(root, command)
	k.resize(a, 80*mib)
	k.resize(b, 80*mib)
	return k, job, root, a, b
}

func TestAWorkerNeedsWhatItWouldUseWithCPUsToSpare(t *testing.T) {
	for name, c := range map[string]struct{ run, wait, harness, want float64 }{
		"busy":                {run: 1, want: 1},
		"starved":             {run: 0.2, wait: 0.8, want: 1},
		"sleeping":            {run: 0.25, want: 0.25},
		"starved and sleepy":  {run: 0.1, wait: 0.5, want: 0.2},
		"with a busy harness": {run: 1, harness: 0.5, want: 1.25},
	} {
		k, job, root, a, b := twoWorkers(jestWorker)
		k.runFor(10*time.Second, load{a, c.run, c.wait}, load{b, c.run, c.wait}, load{root, c.harness, 0})
		expect(t, name, eachCPUs(k.close(job)), c.want)
	}
}

func TestAWorkerThatSleepsForAStarvedHarnessWouldNot(t *testing.T) {
	k, job, root, a, b := twoWorkers(jestWorker)
	k.runFor(8*time.Second, load{root, 0.25, 0.75})
	k.runFor(time.Second, load{a, 1, 0}, load{b, 1, 0})
	// The job has used 4 s. Of the workers' 18 s, the harness's waits have cost 6 s.
	expect(t, "CPUs", eachCPUs(k.close(job)), 0.33)
}

func TestAStartUpScriptDoesNotLowerAWorkersNeed(t *testing.T) {
	k, job, _, a, b := twoWorkers("py")
	helpers := []event.ID{k.spawn(a, "sed"), k.spawn(b, "sed")}
	k.runFor(time.Second, load{helpers[0], 0.25, 0.75}, load{helpers[1], 0.25, 0.75})
	k.exit(helpers[0])
	k.exit(helpers[1])
	k.runFor(time.Second, load{a, 1, 0}, load{b, 1, 0})
	k.send(a, event.BeginTest, "test")
	k.send(b, event.BeginTest, "test")
	k.runFor(2*time.Second, load{a, 1, 0}, load{b, 1, 0})
	expect(t, "CPUs", eachCPUs(k.close(job)), 1)
}

func TestAWorkerWithNoTestLeftIsNotWorking(t *testing.T) {
	k, job, _, a, b := twoWorkers("py")
	k.send(a, event.BeginTest, "long")
	k.send(b, event.BeginTest, "short")
	k.runFor(time.Second, load{a, 1, 0}, load{b, 1, 0})
	k.send(b, event.End, "")
	k.runFor(9*time.Second, load{a, 1, 0})
	k.exit(a) // It has not ended its mark.
	s := k.close(job)
	expect(t, "CPUs", eachCPUs(s), 1)
	expect(t, "useful", s.Workers.Heaviest.Useful, 2)
}

func TestAWorkerWithoutMarksThatWaitsForTheOtherIsNotWorking(t *testing.T) {
	k, job, _, a, b := twoWorkers(jestWorker)
	k.runFor(time.Second, load{a, 1, 0}, load{b, 1, 0})
	k.runFor(9*time.Second, load{a, 1, 0})
	k.runFor(200*time.Millisecond, load{a, 1, 0}, load{b, 1, 0})
	expect(t, "CPUs", eachCPUs(k.close(job)), 1)
}

func TestNoMoreWorkersHelpThanThereAreTasks(t *testing.T) {
	// Two workers run two files each. One file has four tests and the others three, which all take as long.
	for name, c := range map[string]struct {
		command string
		verb    event.Verb
		want    int
	}{
		"files": {jestWorker, event.BeginTest, 4},
		"tests": {"py", event.BeginTest, 13},
		"steps": {"py", event.BeginStep, 0},
	} {
		k, job, _, a, b := twoWorkers(c.command)
		for i, tests := range []int{4, 3, 3, 3} {
			worker := []event.ID{a, b}[i/2]
			if c.command == jestWorker {
				k.send(worker, event.BeginLoad, "file")
			}
			for range tests {
				k.send(worker, c.verb, "test")
				k.wait(time.Second)
			}
			k.send(worker, event.End, "")
		}
		expect(t, name, k.close(job).Workers.Heaviest.Useful, c.want)
	}
}

func TestEndedWorkersAreNotKept(t *testing.T) {
	k := newFakeKernel()
	job, root := k.harness()
	for i := range 100 {
		k.exit(k.startWorkers(root, "py", 80)[0])
		script := k.spawn(root, fmt.Sprint("script", i))
		k.mark(script, "step")
		k.exit(script)
	}
	if ws := job.workers; len(ws.live) > maxPools+1 || len(ws.pools) > maxPools {
		t.Errorf("%d workers in %d pools are kept", len(ws.live), len(ws.pools))
	}
	expect(t, "sizes", sizesOf(k.close(job)), "50+1*80, heaviest 80")
}
