package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit/guest"
)

// A shortage is a job of workers that compute, and what keeps them from it.
type shortage struct {
	cpus, workers, hogs int
	quota               guest.Quota
	// jobOnly leaves brood outside the affinity and the quota.
	jobOnly bool
}

// shortages has the kinds of shortage. Each function returns one of its ten variations. Version 1 of the cgroups comes
// last, since it keeps the controller.
var shortages = []struct {
	name      string
	cause     report.Shortage
	variation func(i int) shortage
}{
	{"no shortage", "", func(i int) shortage { return shortage{cpus: 1 + i%2, workers: 1 + i%4/3} }},
	{"too many workers", report.OwnWork, func(i int) shortage {
		cpus := 1 + i%2
		return shortage{cpus: cpus, workers: cpus * (2 + i/2)}
	}},
	{"neighbours", report.Neighbours, func(i int) shortage {
		cpus := 1 + i%2
		return shortage{cpus: cpus, workers: 1 + i/2%cpus, hogs: cpus + i/3}
	}},
	{"a quota of cgroup v2", report.Quota, func(i int) shortage { return underQuota(2, i) }},
	{"a quota of cgroup v1", report.Quota, func(i int) shortage { return underQuota(1, i) }},
}

// underQuota gives each worker from 0.2 to 0.56 of the CPU that it could have.
func underQuota(version, i int) shortage {
	workers := 1 + i%2
	periods := []time.Duration{100 * time.Millisecond, 50 * time.Millisecond, 200 * time.Millisecond}
	return shortage{cpus: 2, workers: workers, quota: guest.Quota{
		Version: version, CPUs: float64(workers) * (0.2 + 0.04*float64(i)), Period: periods[i%3], OnParent: i%4 >= 2,
	}}
}

// causes has a row for each kind and source, and one for each wrong answer.
func causes(e *env) (figures []figure, err error) {
	variations := e.sized(10)
	for _, kind := range shortages {
		for _, source := range sources {
			var wrong []figure
			for i := range variations {
				s := kind.variation(i)
				// An emulated brood needs many seconds to start under a small quota.
				s.jobOnly = i%3 == 1 || s.quota.Version != 0 && s.quota.CPUs < 0.6
				got, err := e.causeOf(s, source)
				if err != nil {
					return nil, fmt.Errorf("%+v: %w", s, err)
				}
				if got != kind.cause {
					wrong = append(wrong, count(fmt.Sprintf("%q for %+v under `%s`", got, s, source), 1))
				}
			}
			label := fmt.Sprintf("%s, under `%s`: right of %d", kind.name, source, variations)
			figures = append(append(figures, count(label, variations-len(wrong)).always(variations)), wrong...)
		}
	}
	return figures, nil
}

// causeOf returns the report's cause, or the reason why it is unknown.
func (e *env) causeOf(s shortage, source string) (report.Shortage, error) {
	pin, err := pinnedTo(s.cpus)
	if err != nil {
		return "", err
	}
	limits := pin
	if s.quota.Version != 0 {
		enter, err := s.quota.NewCgroup()
		if err != nil {
			return "", err
		}
		limits = slices.Concat(enter, pin)
	}
	const startWorkers = `for _ in $(seq "$0"); do "$@" & done; wait`
	// Under no other limit than the CPUs, the job takes 0.7 s.
	job := slices.Concat([]string{"sh", "-c", startWorkers, strconv.Itoa(s.workers)},
		e.loops("burn", 700*min(s.cpus, s.workers)/s.workers))
	args := slices.Concat(limits, e.broodWithReport(source), job)
	if s.jobOnly {
		args = slices.Concat(e.broodWithReport(source), limits, job)
	}
	var r *report.Report
	if err := e.besideHogs(s.hogs, pin, func() (err error) { r, err = e.reportOf(args); return }); err != nil {
		return "", err
	}
	return *cmp.Or(r.CPU.Cause, new(report.Shortage(r.CPU.Unknown))), nil
}
