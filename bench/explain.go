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
		millis(label(size), small).atMost(100),
		millis(label(factor*size), large),
		ratio("CPU for each thread, the larger job against the smaller", large, time.Duration(factor)*small).atMost(1.5),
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

// explainJob returns the CPU time of all that a timeout adds: the snapshot, the waits, the chains and their words.
// It is the first look at the job, for which the kernel has to build the entries in /proc.
func (e *env) explainJob(processes int) (used time.Duration, err error) {
	// Package os starts a process of its own when it is first used, which must not become the job's root.
	if self, err := os.FindProcess(os.Getpid()); err == nil {
		_ = self.Release()
	}
	tracker, err := engine.Start(engine.Options{})
	if err != nil {
		return 0, err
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
		return 0, err
	}
	defer func() {
		err = errors.Join(err, stdin.Close(), cmd.Wait())
		<-job.Emptied()
	}()
	if err := errors.Join(awaitReady(), job.Sync()); err != nil {
		return 0, err
	}

	before := process.OwnCPU()
	look, err := job.Look(e.ctx, engine.LookOptions{Watch: 300 * time.Millisecond})
	if err != nil {
		return 0, err
	}
	r := build.ReportWithActivity(look)
	explanations := digest.Stuck(r)
	used = process.OwnCPU() - before

	explained := 0
	for _, p := range r.Processes {
		if p.Now != nil && len(p.Now.Waits) > 0 && p.Now.WaitsUnknown == "" {
			explained++
		}
	}
	if explained != processes || len(explanations) == 0 {
		return 0, fmt.Errorf("%d of %d processes have their waits, with %d chains", explained, processes, len(explanations))
	}
	return used, nil
}
