package main

// forks returns a job of n processes that end at once.
func (l *lab) forks(n int) trial { return trial{job: l.loops("storm", n)} }

// traceJob runs a job with no other tool than the tracer.
func (l *lab) traceJob(t tracer, job trial) (traced, error) {
	return l.beside(t, func() error { _, err := l.run(job); return err })
}

func storm(l *lab) ([]figure, error) {
	const n = 50_000
	var (
		brood, withJSON outcome
		snoop           traced
		seen            int
	)
	err := withStats(func() error {
		return l.inTurn(
			func() (err error) { brood, err = l.underBrood(l.forks(n)); return },
			func() (err error) { snoop, err = l.traceJob(l.exitsnoop(), l.forks(n)); return },
			func() error {
				o, totals, err := l.underBroodJSON(l.forks(n))
				withJSON, seen = o, totals.Processes
				return err
			},
		)
	})
	return []figure{
		millis("brood: userspace CPU, with start-up", brood.ownInAll()),
		millis("brood `--json`: the same", withJSON.ownInAll()),
		millis("exitsnoop: the same", snoop.ownInAll()),
		ratio("brood against exitsnoop", brood.ownInAll(), snoop.ownInAll()).atMost(0.5),
		ratio("brood against exitsnoop, start-up aside for both", brood.own, snoop.own),
		ratio("brood `--json` against exitsnoop", withJSON.ownInAll(), snoop.ownInAll()),
		millis("brood: time in BPF", brood.bpf),
		millis("exitsnoop: time in BPF", snoop.bpf),
		count("brood: processes missed", n-seen).always(0),
		count("exitsnoop: processes missed", n-snoop.exits),
	}, err
}

func stormOfPeers(l *lab) ([]figure, error) {
	const n = 10_000
	var (
		brood, poller, timer outcome
		trace                traced
		found                polled
	)
	err := withStats(func() error {
		return l.inTurn(
			func() (err error) { brood, err = l.underBrood(l.forks(n)); return },
			func() (err error) { trace, err = l.traceJob(l.bpftrace(), l.forks(n)); return },
			func() (err error) { poller, found, err = l.underPoller(l.forks(n)); return },
			func() (err error) { timer, _, err = l.underTime(l.forks(n)); return },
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

func stormInGuest(l *lab) ([]figure, error) {
	const n = 2_000
	peer, err := forkstat()
	if err != nil {
		return nil, err
	}
	var (
		brood outcome
		stat  traced
	)
	err = withStats(func() error {
		return l.inTurn(
			func() (err error) { brood, err = l.underBrood(l.forks(n)); return },
			func() (err error) { stat, err = l.traceJob(peer, l.forks(n)); return },
		)
	})
	return []figure{
		ratio("brood's cost against forkstat's, start-up aside", brood.cost(), stat.cost()),
		ratio("the same, with start-up", brood.startUp+brood.cost(), stat.startUp+stat.cost()),
		// It also sees the odd thread of this program end.
		count("forkstat: processes missed", max(0, n-stat.exits)),
	}, err
}
