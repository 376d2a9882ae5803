package main

import (
	"errors"
	"slices"

	"github.com/brood/brood/internal/report"
)

func peakOfSuite(e *env) ([]figure, error) {
	const playwright = nodeModules + "/@playwright/test/cli.js"
	return e.peakOfBrowser(browserPlan{HoldMillis: 1000}, 9, playwright, "test", "--config", "bench/work/suite")
}

func peakOfCanvases(e *env) ([]figure, error) {
	return e.peakOfBrowser(browserPlan{HoldMillis: 1000, Canvases: 4}, 6, pagesScript)
}

func peakOfPool(e *env) ([]figure, error) {
	return e.peak(func() []string { return []string{python, "bench/work/pool.py"} })
}

func peakOfZGC(e *env) ([]figure, error) {
	return e.peak(func() []string {
		return []string{"java", "-XX:+UseZGC", "-Xmx512m", "-XX:-UsePerfData", "bench/work/Heap.java"}
	})
}

func peakOfGoBuild(e *env) ([]figure, error) { return e.peak(e.coldBuild) }

func (e *env) peakOfBrowser(p browserPlan, pages int, script ...string) ([]figure, error) {
	job, err := e.browserJob(p, pages, script...)
	if err != nil {
		return nil, err
	}
	return e.peak(func() []string { return job })
}

// peak runs a job under brood, and again under the poller and GNU time. No two runs use
// exactly the same memory, so each tool is compared with the true peak of its own run.
func (e *env) peak(job func() []string) ([]figure, error) {
	var (
		r     *report.Report
		found pollerResult
	)
	truth, err := e.withTruePeak(trial{job: job()}, func(e *env, t trial) (err error) {
		_, r, err = e.underBroodReport(t)
		return err
	})
	if err != nil {
		return nil, err
	}
	headline, _ := r.Headline()
	if headline == nil {
		return nil, errors.New("brood's report has no peak")
	}
	ofPeers, err := e.withTruePeak(trial{job: slices.Concat(e.gnuTime(), job())}, func(e *env, t trial) (err error) {
		_, found, err = e.underPSSPoller(t)
		return err
	})
	if err != nil {
		return nil, err
	}
	maxRSS, err := e.readMaxRSS()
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
