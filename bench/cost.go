package main

import (
	"errors"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/brood/brood/internal/testkit/devtools"
)

// profiled runs a trial under brood, and profiles the cgroup from the job's gate on.
func (l *lab) profiled(t trial) (o outcome, p profile, err error) {
	if on, err := os.ReadFile("/proc/sys/kernel/bpf_stats_enabled"); err == nil && strings.TrimSpace(string(on)) != "0" {
		return o, p, errors.New("kernel.bpf_stats_enabled is on, which slows every run of a hook")
	}
	var r *recorder
	hold := t.hold
	t.hold = func() (err error) {
		if r, err = l.record(); err != nil || hold == nil {
			return err
		}
		return hold()
	}
	o, _, err = l.underBroodJSON(t)
	if r == nil {
		return o, p, err
	}
	p, failure := r.finish()
	return o, p, errors.Join(err, failure)
}

func wholeCost(l *lab) ([]figure, error) {
	sites := devtools.NewSites()
	defer sites.Close()
	job, err := playwright(sites, l.sized(20), 0)
	if err != nil {
		return nil, err
	}
	var (
		brood, poller outcome
		p             profile
	)
	err = l.inTurn(
		func() (err error) { brood, p, err = l.profiled(trial{job: job}); return },
		func() (err error) { poller, _, err = l.underPSSPoller(trial{job: job}); return },
	)
	if err != nil {
		return nil, err
	}
	// The hooks run in the job's own processes, so their time is a part of the job's.
	cost := brood.own + time.Duration(p.share()*float64(brood.jobCPU))
	ours := percent("brood: whole cost, of the job's CPU", cost, brood.jobCPU)
	theirs := percent("psutil, reading PSS every 100 ms: the same", poller.own, poller.jobCPU)
	return slices.Concat([]figure{
		millis("the job's CPU", brood.jobCPU),
		ours.atMost(0.6),
		theirs,
		ratio("brood's cost against psutil's", ours.Value, theirs.Value).atMost(0.1),
		percent("brood's own process", brood.own, brood.jobCPU),
	}, p.figures()), nil
}

func bystander(l *lab) ([]figure, error) { return l.besideAJob("faults", 100_000) }

func signalling(l *lab) ([]figure, error) { return l.besideAJob("kills", 200_000) }

// besideAJob times a loop that is no member, alone and while a job waits at its gate.
func (l *lab) besideAJob(kind string, count int) ([]figure, error) {
	// The loop joins the cgroup only to be profiled. This program starts it, so brood does not track it.
	loop := slices.Concat([]string{"/bin/sh", "-c", `echo 0 >"$0" && exec "$@"`, l.cgroup.file("cgroup.procs")},
		l.loops(kind, count))
	var (
		alone, beside, sampled time.Duration
		p                      profile
	)
	idle := []string{"true"}
	err := l.inTurn(
		l.fastest(loop, &alone),
		func() error { _, err := l.underBrood(trial{job: idle, hold: l.fastest(loop, &beside)}); return err },
		func() (err error) { _, p, err = l.profiled(trial{job: idle, hold: l.fastest(loop, &sampled)}); return },
	)
	return append([]figure{
		millis("the loop's CPU, alone", alone),
		excess("slow-down beside a tracked job", beside, alone).atMost(3),
	}, p.figures()...), err
}

// fastest returns a step that times a loop. Whatever disturbs a run makes it slower,
// so the fastest of several is the steadiest figure.
func (l *lab) fastest(loop []string, best *time.Duration) func() error {
	return func() error {
		*best = math.MaxInt64
		for range 7 {
			took, err := l.cpuOf(loop)
			if err != nil {
				return err
			}
			*best = min(*best, took)
		}
		return nil
	}
}
