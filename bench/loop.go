package main

import (
	"fmt"
	"time"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/asm"
	"github.com/cilium/ebpf/link"
)

// loopResult is one loop under every condition. The times are the loop's own
// CPU with statistics off; the usages were taken with them on.
type loopResult struct {
	alone, tracked, untracked       time.Duration
	trackedUse, untrackedUse, floor usage
}

func faultLoop(l *lab) ([]figure, error) {
	r, err := l.loop(l.loops("faults", 250_000))
	tracked, untracked := r.shares()
	return r.figures(tracked.atMost(5), untracked.atMost(2)), err
}

func mapLoop(l *lab) ([]figure, error) {
	r, err := l.loop(l.loops("maps", 100_000))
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
		each("one run, tracked", r.trackedUse.bpf, r.trackedUse.bpfRuns, time.Nanosecond),
		each("one run, untracked", r.untrackedUse.bpf, r.untrackedUse.bpfRuns, time.Nanosecond),
		each("one run of an empty program", r.floor.bpf, r.floor.bpfRuns, time.Nanosecond),
		percent("brood's userspace CPU, tracked", r.trackedUse.own, r.alone),
		excess("slow-down with statistics off, tracked", r.tracked, r.alone),
		excess("slow-down with statistics off, untracked", r.untracked, r.alone),
	}
}

func (l *lab) loop(job []string) (r loopResult, err error) {
	inside := trial{job: job}
	// The loop is this program's child, and brood's job waits meanwhile.
	outside := trial{job: []string{"true"}, hold: func() error {
		_, _, err := l.timed(job...)
		return err
	}}
	withUsage := func(t trial, into *usage) func() error {
		return func() error {
			return withStats(func() error {
				o, err := l.underBrood(t)
				*into = o.usage
				return err
			})
		}
	}
	err = l.inTurn(
		func() (err error) { r.alone, err = l.cpuOf(job); return },
		func() error {
			o, err := l.underBrood(inside)
			r.tracked = o.jobCPU
			return err
		},
		func() error {
			_, err := l.underBrood(trial{job: outside.job, hold: func() (err error) { r.untracked, err = l.cpuOf(job); return }})
			return err
		},
		withUsage(inside, &r.trackedUse),
		withUsage(outside, &r.untrackedUse),
		func() error {
			return withStats(func() (err error) { r.floor, err = emptyProgram(outside.hold); return })
		},
	)
	return r, err
}

// cpuOf runs a command under no tool, and returns its CPU time.
func (l *lab) cpuOf(args []string) (time.Duration, error) {
	cmd := l.command(args...)
	if output, err := cmd.CombinedOutput(); err != nil {
		return 0, fmt.Errorf("run %s: %w\n%s", args[0], err, output)
	}
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), nil
}

// emptyProgram returns what the statistics charge, during work, to a program on
// rss_stat that only returns. That is the cost of reading the clock.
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
