package main

import (
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// startCost is the time and memory that a short command takes.
type startCost struct {
	wall time.Duration
	// cpu is the user and system time, which includes the verifier's.
	cpu     time.Duration
	peakRSS uint64
}

// startCostOf measures the memory in a second run, under GNU time. A child's ru_maxrss starts
// at the size of its parent, and GNU time is small enough not to show in it.
func (e *env) startCostOf(args []string) (c startCost, err error) {
	before := cpuOfChildren()
	if _, c.wall, err = e.timed(args...); err != nil {
		return c, err
	}
	c.cpu = cpuOfChildren() - before
	if err = e.execute(slices.Concat(e.gnuTime(), args)...); err != nil {
		return c, err
	}
	c.peakRSS, err = e.readMaxRSS()
	return c, err
}

// cpuOfChildren returns the CPU time of all the children that have been waited for.
func cpuOfChildren() time.Duration {
	var usage unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_CHILDREN, &usage) // It fails only for a bad argument.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func startAndStop(e *env) ([]figure, error) {
	const nothing = "/bin/true"
	var (
		brood, trace startCost
		timer        time.Duration
	)
	if err := mountTracefs(); err != nil {
		return nil, err
	}
	err := e.runRotated(
		func() (err error) { brood, err = e.startCostOf(append(e.broodRun(), nothing)); return },
		func() (err error) { trace, err = e.startCostOf(append(e.bpftrace().args, "-c", nothing)); return },
		func() (err error) { _, timer, err = e.timed(append(e.gnuTime(), nothing)...); return },
	)
	return []figure{
		millis("brood: time", brood.wall),
		millis("bpftrace: time", trace.wall),
		millis("GNU time: time", timer),
		ratio("brood's time against bpftrace's", brood.wall, trace.wall).atMost(1.0 / 4),
		mebibytes("brood: peak RSS", brood.peakRSS),
		mebibytes("bpftrace: peak RSS", trace.peakRSS),
		ratio("brood's memory against bpftrace's", brood.peakRSS, trace.peakRSS).atMost(1.0 / 3),
	}, err
}
