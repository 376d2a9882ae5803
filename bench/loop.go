package main

import (
	"fmt"
	"time"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/asm"
	"github.com/cilium/ebpf/link"
)

// loopResult is the cost of one loop: alone, inside a tracked job, and outside a tracked
// job. The durations are the loop's own CPU time, with BPF statistics off. The usages were
// measured with statistics on, and floor is that of an empty BPF program.
type loopResult struct {
	alone, tracked, untracked       time.Duration
	trackedUse, untrackedUse, floor usage
}

func faultLoop(e *env) ([]figure, error) {
	r, err := e.loop(e.loops("faults", 250_000))
	tracked, untracked := r.shares()
	return r.figures(tracked.atMost(5), untracked.atMost(2)), err
}

func mapLoop(e *env) ([]figure, error) {
	r, err := e.loop(e.loops("maps", 100_000))
	return r.figures(r.shares()), err
}

func (r loopResult) shares() (tracked, untracked figure) {
	return percent("time in BPF, tracked", r.trackedUse.bpf, r.alone),
		percent("time in BPF, untracked", r.untrackedUse.bpf, r.alone)
}

func (r loopResult) figures(tracked, untracked figure) []figure {
	return []figure{
		millis("the loop's CPU, alone", r.alone),
		tracked,
		untracked,
		percent("time in BPF of an empty program", r.floor.bpf, r.alone),
		timePerItem("one run, tracked", r.trackedUse.bpf, r.trackedUse.bpfRuns, time.Nanosecond),
		timePerItem("one run, untracked", r.untrackedUse.bpf, r.untrackedUse.bpfRuns, time.Nanosecond),
		timePerItem("one run of an empty program", r.floor.bpf, r.floor.bpfRuns, time.Nanosecond),
		percent("brood's userspace CPU, tracked", r.trackedUse.own, r.alone),
		excess("slow-down with statistics off, tracked", r.tracked, r.alone),
		excess("slow-down with statistics off, untracked", r.untracked, r.alone),
	}
}

func (e *env) loop(job []string) (r loopResult, err error) {
	inside := trial{job: job}
	// Here the loop is this program's child, and runs while brood tracks an idle job.
	outside := trial{job: []string{"true"}, atBarrier: func() error { return e.execute(job...) }}
	withUsage := func(t trial, into *usage) func() error {
		return func() error {
			return withStats(func() error {
				m, err := e.underBrood(t)
				*into = m.usage
				return err
			})
		}
	}
	err = e.runRotated(
		func() (err error) { r.alone, err = e.cpuOf(job); return },
		func() error {
			m, err := e.underBrood(inside)
			r.tracked = m.jobCPU
			return err
		},
		func() error {
			timeLoop := func() (err error) { r.untracked, err = e.cpuOf(job); return }
			_, err := e.underBrood(trial{job: outside.job, atBarrier: timeLoop})
			return err
		},
		withUsage(inside, &r.trackedUse),
		withUsage(outside, &r.untrackedUse),
		func() error {
			return withStats(func() (err error) { r.floor, err = emptyProgram(outside.atBarrier); return })
		},
	)
	return r, err
}

// cpuOf runs a command under no tool, and returns its CPU time.
func (e *env) cpuOf(args []string) (time.Duration, error) {
	cmd := e.command(args...)
	if output, err := cmd.CombinedOutput(); err != nil {
		return 0, fmt.Errorf("run %s: %w\n%s", args[0], err, output)
	}
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), nil
}

// emptyProgram attaches a BPF program that only returns to the tracepoint rss_stat, and returns
// its usage during the work. That is what the statistics themselves cost, by reading the clock.
func emptyProgram(work func() error) (usage, error) {
	program, err := ebpf.NewProgram(&ebpf.ProgramSpec{
		Type: ebpf.Tracing, AttachType: ebpf.AttachTraceRawTp, AttachTo: "rss_stat", License: "Dual MIT/GPL",
		Instructions: asm.Instructions{asm.Mov.Imm(asm.R0, 0), asm.Return()},
	})
	if err != nil {
		return usage{}, fmt.Errorf("load an empty program: %w", err)
	}
	defer program.Close()
	attached, err := link.AttachTracing(link.TracingOptions{Program: program, AttachType: ebpf.AttachTraceRawTp})
	if err != nil {
		return usage{}, fmt.Errorf("attach an empty program: %w", err)
	}
	defer attached.Close()
	if err := work(); err != nil {
		return usage{}, err
	}
	stats, err := program.Stats()
	if err != nil {
		return usage{}, fmt.Errorf("read BPF statistics: %w", err)
	}
	return usage{bpf: stats.Runtime, bpfRuns: stats.RunCount}, nil
}
