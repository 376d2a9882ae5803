package main

import (
	"crypto/rand"

	"github.com/brood/brood/internal/report"
)

// A comparison is the result of running a real job under brood and under the psutil
// poller. exitsnoop traces both runs, to count how many processes each really had.
type comparison struct {
	brood, poller           measurement
	totals                  report.Totals
	found                   pollerResult
	broodTrace, pollerTrace tracerResult
}

// compareWithPoller calls job once for each run.
func (e *env) compareWithPoller(job func() []string) (c comparison, err error) {
	underBrood := func() (err error) { c.brood, c.totals, err = e.underBroodJSON(trial{job: job()}); return }
	underPoller := func() (err error) { c.poller, c.found, err = e.underPoller(trial{job: job()}); return }
	err = withStats(func() error {
		return e.runRotated(
			func() (err error) { c.broodTrace, err = e.withTracer(e.exitsnoop(), underBrood); return },
			func() (err error) { c.pollerTrace, err = e.withTracer(e.exitsnoop(), underPoller); return },
		)
	})
	return c, err
}

func (c comparison) share() figure {
	return percent("brood: cost of the job's CPU, start-up aside", c.brood.cost(), c.brood.jobCPU)
}

func (c comparison) againstPoller() figure {
	return ratio("brood's cost against psutil's", c.brood.cost(), c.poller.cost())
}

// figures takes two of its results as arguments, so that the caller can give them targets.
func (c comparison) figures(share, againstPoller figure) []figure {
	return []figure{
		millis("the job's CPU", c.brood.jobCPU),
		share,
		percent("brood: the part in BPF", c.brood.bpf, c.brood.jobCPU),
		percent("psutil: cost of the job's CPU, start-up aside", c.poller.cost(), c.poller.jobCPU),
		percent("exitsnoop: the same", c.broodTrace.cost(), c.brood.jobCPU),
		againstPoller,
		count("processes, by exitsnoop's count", c.broodTrace.exits),
		count("brood: processes missed", c.broodTrace.exits-c.totals.Processes).always(0),
		count("psutil: processes missed", c.pollerTrace.exits-c.found.Processes),
	}
}

// coldBuild returns a Go build with an empty cache. It runs outside the repository, so it downloads nothing.
func (e *env) coldBuild() []string {
	return []string{"env", "GOCACHE=" + e.file("cache-"+rand.Text()), "GOTOOLCHAIN=local", "GOFLAGS=",
		"go", "-C", e.scratch, "build", "regexp"}
}

func goBuild(e *env) ([]figure, error) {
	c, err := e.compareWithPoller(e.coldBuild)
	return c.figures(c.share(), c.againstPoller()), err
}
