package main

import "time"

// idle measures all tools during the same seconds, in which nothing happens. The agent starts
// last and stops first, so that it is not charged for tracking the start of the others.
func idle(e *env) ([]figure, error) {
	var (
		agent, snoop, trace tracerResult
		poller              measurement
	)
	broodAgent := tracer{
		name: "brood agent", isolate: true, ready: "link_type:",
		args: e.brood("agent", "--socket", e.file("agent.sock"), "--state-dir", e.file("agent")),
	}
	wait := func() error { time.Sleep(7 * time.Second); return e.ctx.Err() }
	withAgent := func() (err error) { agent, err = e.withTracer(broodAgent, wait); return }
	withPoller := func() (err error) {
		poller, _, err = e.underPoller(trial{job: []string{"true"}, atBarrier: withAgent})
		return err
	}
	withExitsnoop := func() (err error) { snoop, err = e.withTracer(e.exitsnoop(), withPoller); return }
	err := withStats(func() (err error) { trace, err = e.withTracer(e.bpftrace(), withExitsnoop); return })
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
