package main

import "github.com/brood/brood/internal/report"

// forks returns a trial whose job has n processes, each of which exits immediately.
func (e *env) forks(n int) trial { return trial{job: e.loops("storm", n)} }

// traceJob runs a job beside a tracer, under no other tool.
func (e *env) traceJob(t tracer, job trial) (tracerResult, error) {
	return e.withTracer(t, func() error { _, err := e.run(job); return err })
}

func storm(e *env) ([]figure, error) {
	const n = 50_000
	var (
		brood, withJSON measurement
		snoop           tracerResult
		totals          report.Totals
	)
	err := withStats(func() error {
		return e.runRotated(
			func() (err error) { brood, err = e.underBrood(e.forks(n)); return },
			func() (err error) { snoop, err = e.traceJob(e.exitsnoop(), e.forks(n)); return },
			func() (err error) { withJSON, totals, err = e.underBroodJSON(e.forks(n)); return },
		)
	})
	return []figure{
		millis("brood: userspace CPU, with start-up", brood.ownWithStartUp()),
		millis("brood `--json`: the same", withJSON.ownWithStartUp()),
		millis("exitsnoop: the same", snoop.ownWithStartUp()),
		ratio("brood against exitsnoop", brood.ownWithStartUp(), snoop.ownWithStartUp()).atMost(0.5),
		ratio("brood against exitsnoop, start-up aside for both", brood.own, snoop.own),
		ratio("brood `--json` against exitsnoop", withJSON.ownWithStartUp(), snoop.ownWithStartUp()),
		millis("brood: time in BPF", brood.bpf),
		millis("exitsnoop: time in BPF", snoop.bpf),
		count("brood: processes missed", n-totals.Processes).always(0),
		count("exitsnoop: processes missed", n-snoop.exits),
	}, err
}

func stormOfPeers(e *env) ([]figure, error) {
	const n = 10_000
	var (
		brood, poller, timer measurement
		trace                tracerResult
		found                pollerResult
	)
	err := withStats(func() error {
		return e.runRotated(
			func() (err error) { brood, err = e.underBrood(e.forks(n)); return },
			func() (err error) { trace, err = e.traceJob(e.bpftrace(), e.forks(n)); return },
			func() (err error) { poller, found, err = e.underPoller(e.forks(n)); return },
			func() (err error) { timer, _, err = e.underTime(e.forks(n)); return },
		)
	})
	return []figure{
		millis("brood: cost, start-up aside", brood.cost()),
		millis("bpftrace: the same", trace.cost()),
		millis("psutil: the same", poller.cost()),
		millis("GNU time: the same", timer.cost()),
		count("bpftrace: processes missed", n-trace.exits),
		count("psutil: processes missed", n-found.Processes),
	}, err
}

func stormInGuest(e *env) ([]figure, error) {
	const n = 2_000
	peer, err := forkstat()
	if err != nil {
		return nil, err
	}
	var (
		brood measurement
		stat  tracerResult
	)
	err = withStats(func() error {
		return e.runRotated(
			func() (err error) { brood, err = e.underBrood(e.forks(n)); return },
			func() (err error) { stat, err = e.traceJob(peer, e.forks(n)); return },
		)
	})
	return []figure{
		ratio("brood's cost against forkstat's, start-up aside", brood.cost(), stat.cost()),
		ratio("the same, with start-up", brood.startUp+brood.cost(), stat.startUp+stat.cost()),
		// forkstat also counts the exits of this program's threads, so it can see more than n.
		count("forkstat: processes missed", max(0, n-stat.exits)),
	}, err
}
