package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report/build"
	"github.com/brood/brood/internal/track/engine"
	"github.com/brood/brood/internal/track/model"
	"github.com/brood/brood/internal/view/digest"
)

const (
	explainedProcesses = 200
	// threadsPerProcess is STUCK_THREADS in loops.c.
	threadsPerProcess = 15
)

func explain(e *env) ([]figure, error) {
	factor, err := largestFactor()
	if err != nil {
		return nil, err
	}
	size := max(e.sized(explainedProcesses), 2)
	small, err := e.explainJob(size)
	if err != nil {
		return nil, err
	}
	large, err := e.explainJob(factor * size)
	label := func(size int) string {
		return fmt.Sprintf("CPU for %d processes and %d threads", size, size*threadsPerProcess)
	}
	return []figure{
		millis(label(size), small.explanation).atMost(100),
		millis("and for the snapshot that is explained, which a stop takes anyway", small.snapshot),
		millis(label(factor*size), large.explanation),
		ratio("CPU for each thread, the larger job against the smaller",
			large.explanation, time.Duration(factor)*small.explanation).atMost(1.5),
	}, err
}

// hostPIDLimit is the variable that has the host's pid_max. The benchmarks' own PID namespace shows a higher one, but
// each of its threads takes one of the host's PIDs too.
const hostPIDLimit = "BROOD_BENCH_PID_MAX"

// largestFactor is 10, or less where that many threads would take over half of the host's PIDs.
func largestFactor() (int, error) {
	limit, err := strconv.Atoi(strings.TrimSpace(os.Getenv(hostPIDLimit)))
	factor := min(10, limit/2/(explainedProcesses*threadsPerProcess))
	if err != nil || factor < 2 {
		return 0, fmt.Errorf("the host's kernel.pid_max, %q, is too low", os.Getenv(hostPIDLimit))
	}
	return factor, nil
}

// explanationCost is the CPU time of a look at a job. Its explanation is the waits, the chains and their words.
type explanationCost struct{ snapshot, explanation time.Duration }

// explainJob measures the first look at a job, for which the kernel has to build the entries in /proc.
func (e *env) explainJob(processes int) (cost explanationCost, err error) {
	// Package os starts a process of its own when it is first used, which must not become the job's root.
	if self, err := os.FindProcess(os.Getpid()); err == nil {
		_ = self.Release()
	}
	tracker, err := engine.Start(engine.Options{})
	if err != nil {
		return cost, err
	}
	defer tracker.Close()
	cmd := e.command(e.loops("stuck", processes)...)
	var stdin io.Closer
	var awaitReady func() error
	job, err := tracker.Launch(model.Spec{}, func() (pid int, err error) {
		if stdin, awaitReady, err = startPiped(cmd); err != nil {
			return 0, err
		}
		return cmd.Process.Pid, nil
	})
	if err != nil {
		return cost, err
	}
	defer func() {
		err = errors.Join(err, stdin.Close(), cmd.Wait())
		<-job.Emptied()
	}()
	if err := errors.Join(awaitReady(), job.Sync()); err != nil {
		return cost, err
	}
	return e.measureLook(job, processes)
}

func (e *env) measureLook(job *engine.Job, processes int) (cost explanationCost, err error) {
	// The engine first audits the memory of a job that has grown, which is no part of a look.
	time.Sleep(time.Second + time.Duration(processes)*time.Millisecond)
	before := process.OwnCPU()
	look, err := job.Look(e.ctx, engine.LookOptions{Watch: time.Millisecond})
	if err != nil {
		return cost, err
	}
	r := build.ReportWithActivity(look)
	explanations := digest.Stuck(r)
	after := process.OwnCPU()
	snapshot, err := job.BriefSnapshot()
	if err != nil {
		return cost, err
	}
	build.Report(snapshot)
	cost.snapshot = process.OwnCPU() - after
	cost.explanation = after - before - cost.snapshot

	explained := 0
	for _, p := range r.Processes {
		if p.Now != nil && len(p.Now.Waits) > 0 && p.Now.WaitsUnknown == "" {
			explained++
		}
	}
	if explained != processes || len(explanations) == 0 {
		return cost, fmt.Errorf("%d of %d processes have waits, in %d chains", explained, processes, len(explanations))
	}
	return cost, nil
}
