package main

import (
	"crypto/rand"

	"github.com/brood/brood/internal/report"
)

// A contest is a real job under brood and under the poller. exitsnoop witnesses
// each run, to tell how many processes it truly had.
type contest struct {
	brood, poller               outcome
	totals                      report.Totals
	found                       polled
	broodWitness, pollerWitness traced
}

func (l *lab) contest(job func() []string) (c contest, err error) {
	underBrood := func() (err error) { c.brood, c.totals, err = l.underBroodJSON(trial{job: job()}); return }
	underPoller := func() (err error) { c.poller, c.found, err = l.underPoller(trial{job: job()}); return }
	err = withStats(func() error {
		return l.inTurn(
			func() (err error) { c.broodWitness, err = l.beside(l.exitsnoop(), underBrood); return },
			func() (err error) { c.pollerWitness, err = l.beside(l.exitsnoop(), underPoller); return },
		)
	})
	return c, err
}

func (c contest) share() figure {
	return percent("brood: cost of the job's CPU, start-up aside", c.brood.cost(), c.brood.jobCPU)
}

func (c contest) againstPoller() figure {
	return ratio("brood's cost against psutil's", c.brood.cost(), c.poller.cost())
}

func (c contest) figures(share, againstPoller figure) []figure {
	return []figure{
		millis("the job's CPU", c.brood.jobCPU),
		share,
		percent("brood: the part in BPF", c.brood.bpf, c.brood.jobCPU),
		percent("psutil: cost of the job's CPU, start-up aside", c.poller.cost(), c.poller.jobCPU),
		percent("exitsnoop: the same", c.broodWitness.cost(), c.brood.jobCPU),
		againstPoller,
		count("processes, by exitsnoop's count", c.broodWitness.exits),
		count("brood: processes missed", c.broodWitness.exits-c.totals.Processes).always(0),
		count("psutil: processes missed", c.pollerWitness.exits-c.found.Processes),
	}
}

// coldBuild returns a job that builds outside the repository, with a new cache and nothing to fetch.
func (l *lab) coldBuild() []string {
	return []string{"env", "GOCACHE=" + l.file("cache-"+rand.Text()), "GOTOOLCHAIN=local", "GOFLAGS=",
		"go", "-C", l.scratch, "build", "regexp"}
}

func goBuild(l *lab) ([]figure, error) {
	c, err := l.contest(l.coldBuild)
	return c.figures(c.share(), c.againstPoller()), err
}
