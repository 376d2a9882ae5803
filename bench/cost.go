package main

import (
	"errors"
	"math"
	"slices"
	"time"
)

// profiled runs a trial under brood, and profiles the cgroup from the job's barrier to its end.
func (e *env) profiled(t trial) (m measurement, p profile, err error) {
	if on, err := readSingleNumber("/proc/sys/kernel/bpf_stats_enabled"); err == nil && on != 0 {
		return m, p, errors.New("kernel.bpf_stats_enabled is on, which slows every run of a hook")
	}
	var r *recorder
	next := t.atBarrier
	t.atBarrier = func() (err error) {
		r, err = e.record()
		if err != nil || next == nil {
			return err
		}
		return next()
	}
	m, _, err = e.underBroodJSON(t)
	if r == nil {
		return m, p, err
	}
	p, finishErr := r.finish()
	return m, p, errors.Join(err, finishErr)
}

// costShare returns a tool's whole cost. The hooks run in the job's processes, so their time is a part of the job's.
func costShare(label string, m measurement, p profile) figure {
	return percent(label, m.own+time.Duration(p.share()*float64(m.jobCPU)), m.jobCPU)
}

func wholeCost(e *env) ([]figure, error) {
	job, err := e.visitPages(e.sized(20))
	if err != nil {
		return nil, err
	}
	var (
		brood, poller measurement
		p             profile
	)
	err = e.runRotated(
		func() (err error) { brood, p, err = e.profiled(trial{job: job}); return },
		func() (err error) { poller, _, err = e.underPSSPoller(trial{job: job}); return },
	)
	if err != nil {
		return nil, err
	}
	ours := costShare("brood: whole cost, of the job's CPU", brood, p)
	theirs := percent("psutil, reading PSS every 100 ms: the same", poller.own, poller.jobCPU)
	return slices.Concat([]figure{
		millis("the job's CPU", brood.jobCPU),
		ours.atMost(0.6),
		theirs,
		ratio("brood's cost against psutil's", ours.Value, theirs.Value).atMost(0.1),
		percent("brood's own process", brood.own, brood.jobCPU),
	}, p.figures()), nil
}

func bystander(e *env) ([]figure, error) { return e.besideAJob("faults", 100_000) }

func calling(e *env) ([]figure, error) { return e.besideAJob("calls", 2_000_000) }

func signalling(e *env) ([]figure, error) { return e.besideAJob("kills", 200_000) }

// besideAJob times a loop that is outside the job, both alone and while brood tracks an idle job.
func (e *env) besideAJob(kind string, count int) ([]figure, error) {
	// The loop joins the cgroup only to be profiled. This program starts it, so brood does not track it.
	loop := e.cgroup.wrap(e.loops(kind, count))
	var (
		alone, beside, sampled time.Duration
		p                      profile
	)
	idle := []string{"true"}
	err := e.runRotated(
		e.fastest(loop, &alone),
		func() error {
			_, err := e.underBrood(trial{job: idle, atBarrier: e.fastest(loop, &beside)})
			return err
		},
		func() (err error) {
			_, p, err = e.profiled(trial{job: idle, atBarrier: e.fastest(loop, &sampled)})
			return
		},
	)
	return append([]figure{
		millis("the loop's CPU, alone", alone),
		excess("slow-down beside a tracked job", beside, alone).atMost(3),
	}, p.figures()...), err
}

// fastest returns a step that stores the lowest CPU time of several runs of a loop.
// Noise can only make a run slower, so the lowest time is the steadiest figure.
func (e *env) fastest(loop []string, best *time.Duration) func() error {
	return func() error {
		*best = math.MaxInt64
		for range 7 {
			took, err := e.cpuOf(loop)
			if err != nil {
				return err
			}
			*best = min(*best, took)
		}
		return nil
	}
}
