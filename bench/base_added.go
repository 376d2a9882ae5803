package main

import (
	"errors"
	"fmt"
	"time"
)

// These benchmarks measure what brood costs more than the base. That is far below the spread of a job's own time, so
// they read the clocks of brood's process and of its hooks. The targets are those for keeping CPU and waiting times,
// against commit 1c74175.

func addedOnPages(e *env) ([]figure, error) {
	job, err := e.visitPages(e.sized(20))
	if err != nil {
		return nil, err
	}
	ours, base, err := againstBase(e, func(e *env) (m measurement, err error) {
		err = withStats(func() (err error) { m, _, err = e.underBroodJSON(trial{job: job}); return })
		return m, err
	})
	// Both costs are shares of one CPU time, since that of the job varies from run to run.
	jobCPU := (ours.jobCPU + base.jobCPU) / 2
	return []figure{
		millis("the job's CPU", jobCPU),
		millis("brood's own process, start-up aside", ours.own),
		millis("the base's own process", base.own),
		millis("brood's hooks", ours.bpf),
		millis("the base's hooks", base.bpf),
		percent("added in the process, of the job's CPU", ours.own-base.own, jobCPU),
		percent("added in the hooks", ours.bpf-base.bpf, jobCPU),
		percent("added in all, start-up aside", ours.cost()-base.cost(), jobCPU).atMost(0.15),
		millis("added at start-up", ours.startUp-base.startUp),
		percent("added in all, with start-up", ours.startUp+ours.cost()-base.startUp-base.cost(), jobCPU),
	}, err
}

func addedWhenIdle(e *env) (figures []figure, err error) {
	for _, sleepers := range []int{1, 100} {
		ours, base, err := againstBase(e, func(e *env) (float64, error) { return e.costWhileIdle(sleepers) })
		if err != nil {
			return nil, err
		}
		share := func(label string, value float64) figure {
			return figure{Label: fmt.Sprintf("%d asleep: %s", sleepers, label), Unit: "%", Value: 100 * value}
		}
		figures = append(figures, share("brood, of one core", ours), share("the base", base),
			share("added", ours-base).atMost(0.05))
	}
	return figures, nil
}

// costWhileIdle returns the share of a core that brood uses between the job's first second and its last. An idle job
// runs no hook.
func (e *env) costWhileIdle(sleepers int) (float64, error) {
	seconds := e.sized(15)
	var (
		used []time.Duration
		at   []time.Time
		errs error
	)
	_, err := e.underBrood(trial{
		setUp: fmt.Sprintf("for _ in $(seq 2 %d); do sleep %d & done", sleepers, seconds+2),
		job:   []string{"sleep", fmt.Sprint(seconds + 3)}, interval: time.Second,
		sample: func(pid int) {
			cpu, err := cpuTime(pid)
			used = append(used, cpu)
			at = append(at, time.Now())
			errs = errors.Join(errs, err)
		},
	})
	if err := errors.Join(err, errs); err != nil {
		return 0, err
	}
	last := seconds + 1
	if len(used) <= last {
		return 0, errors.New("the idle job ended early")
	}
	return float64(used[last]-used[1]) / float64(at[last].Sub(at[1])), nil
}
