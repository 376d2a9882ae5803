package main

import (
	"errors"
	"slices"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit/devtools"
)

func peakOfSuite(l *lab) ([]figure, error) {
	return l.peakOfBrowser(plan{HoldMillis: 1000}, 9, nodeModules+"/@playwright/test/cli.js", "test", "--config", "bench/work/suite")
}

func peakOfCanvases(l *lab) ([]figure, error) {
	return l.peakOfBrowser(plan{HoldMillis: 1000, Canvases: 4}, 6, pagesScript)
}

func peakOfPool(l *lab) ([]figure, error) {
	return l.peak(func() []string { return []string{python, "bench/work/pool.py"} })
}

func peakOfZGC(l *lab) ([]figure, error) {
	return l.peak(func() []string {
		return []string{"java", "-XX:+UseZGC", "-Xmx512m", "-XX:-UsePerfData", "bench/work/Heap.java"}
	})
}

func peakOfGoBuild(l *lab) ([]figure, error) { return l.peak(l.coldBuild) }

func (l *lab) peakOfBrowser(p plan, pages int, script ...string) ([]figure, error) {
	sites := devtools.NewSites()
	defer sites.Close()
	job, err := p.node(sites, pages, script...)
	if err != nil {
		return nil, err
	}
	return l.peak(func() []string { return job })
}

// peak runs a job under brood, and again under the poller and GNU time. No two
// runs hold quite the same, so each is compared with its own truth.
func (l *lab) peak(job func() []string) ([]figure, error) {
	var (
		r     *report.Report
		found polled
	)
	truth, err := l.withTruePeak(trial{job: job()}, func(l *lab, t trial) (err error) {
		_, r, err = l.underBroodReport(t)
		return err
	})
	if err != nil {
		return nil, err
	}
	headline, _ := r.Headline()
	if headline == nil {
		return nil, errors.New("brood's report has no peak")
	}
	ofPeers, err := l.withTruePeak(trial{job: slices.Concat(l.gnuTime(), job())}, func(l *lab, t trial) (err error) {
		_, found, err = l.underPSSPoller(t)
		return err
	})
	if err != nil {
		return nil, err
	}
	maxRSS, err := l.readMaxRSS()
	return []figure{
		mebibytes("the truth: the cgroup's highest `anon` + `shmem`", truth.memory),
		mebibytes("of which `shmem`", truth.shared),
		excess("its growth since the reading before", truth.memory, truth.memory-truth.step),
		millis("the longest time between two readings", truth.gap),
		mebibytes("brood's peak", *headline),
		excess("error of brood's peak", *headline, truth.memory).within(2),
		excess("error of the cgroup's `memory.peak`", truth.charged, truth.memory),
		excess("error of GNU time's maximum RSS", maxRSS, ofPeers.memory),
		excess("error of psutil's summed PSS, every 100 ms", found.PeakPSS, ofPeers.memory),
	}, err
}
