package main

import (
	"slices"
	"time"
)

// footprint is what it takes to run a command from start to end.
type footprint struct {
	wall    time.Duration
	peakRSS uint64
}

// footprintOf takes the memory in a second run, under GNU time, which is small
// enough not to show in its child's ru_maxrss.
func (l *lab) footprintOf(args []string) (f footprint, err error) {
	if _, f.wall, err = l.timed(args...); err != nil {
		return f, err
	}
	if _, _, err = l.timed(slices.Concat(l.gnuTime(), args)...); err != nil {
		return f, err
	}
	f.peakRSS, err = l.readMaxRSS()
	return f, err
}

func startAndStop(l *lab) ([]figure, error) {
	const nothing = "/bin/true"
	var (
		brood, trace footprint
		timer        time.Duration
	)
	if err := mountTracefs(); err != nil {
		return nil, err
	}
	err := l.inTurn(
		func() (err error) { brood, err = l.footprintOf(append(l.broodRun(), nothing)); return },
		func() (err error) { trace, err = l.footprintOf(append(l.bpftrace().args, "-c", nothing)); return },
		func() (err error) { _, timer, err = l.timed(append(l.gnuTime(), nothing)...); return },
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

// idle has all tools wait through the same seconds. The agent starts last and
// stops first, so that it is not charged for following the others.
func idle(l *lab) ([]figure, error) {
	var (
		agent, snoop, trace traced
		poller              outcome
	)
	broodAgent := tracer{
		name: "brood agent", isolate: true, ready: "link_type:",
		args: l.brood("agent", "--socket", l.file("agent.sock"), "--state-dir", l.file("agent")),
	}
	wait := func() error { time.Sleep(7 * time.Second); return l.ctx.Err() }
	withAgent := func() (err error) { agent, err = l.beside(broodAgent, wait); return }
	withPoller := func() (err error) {
		poller, _, err = l.underPoller(trial{job: []string{"true"}, hold: withAgent})
		return err
	}
	withExitsnoop := func() (err error) { snoop, err = l.beside(l.exitsnoop(), withPoller); return }
	err := withStats(func() (err error) { trace, err = l.beside(l.bpftrace(), withExitsnoop); return })
	return []figure{
		percent("brood agent: cost, of one core", agent.working.cost(), agent.wall).under(0.1),
		percent("brood agent: the part in BPF", agent.working.bpf, agent.wall),
		percent("exitsnoop: cost, of one core", snoop.working.cost(), snoop.wall),
		percent("bpftrace: the same", trace.working.cost(), trace.wall),
		percent("psutil, on one process: the same", poller.cost(), poller.wall),
		mebibytes("brood agent: peak RSS", agent.peakRSS),
		mebibytes("exitsnoop: peak RSS", snoop.peakRSS),
	}, err
}
