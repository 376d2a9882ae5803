package main

import (
	"fmt"

	"github.com/brood/brood/internal/report"
)

// cpuAgainstCgroup compares the CPU time in brood's report with that of the job's cgroup in the same run.
func cpuAgainstCgroup(e *env) (figures []figure, err error) {
	pages, err := e.visitPages(e.sized(20))
	if err != nil {
		return nil, err
	}
	for _, source := range sources {
		for _, job := range []struct {
			name string
			args []string
		}{
			{"20 pages", pages},
			{"`go build regexp`", e.coldBuild()},
			{"50,000 forks", e.loops("storm", e.sized(50_000))},
			{"50,000 threads", e.loops("threads", e.sized(50_000))},
		} {
			m, err := e.run(trial{tool: e.broodWithReport(source), job: job.args})
			if err != nil {
				return nil, err
			}
			r, err := report.Load(e.reportFile())
			if err != nil {
				return nil, err
			}
			label := fmt.Sprintf("%s under `%s`", job.name, source)
			if r.Totals.CPU == nil {
				return nil, fmt.Errorf("%s: the report has no CPU time", label)
			}
			figures = append(figures, millis(label+": the cgroup's CPU", m.jobCPU),
				excess(label+": error of brood's", r.Totals.CPU.Duration(), m.jobCPU).within(2))
		}
	}
	return figures, nil
}
