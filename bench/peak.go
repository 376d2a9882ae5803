package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/brood/brood/internal/report"
)

func (e *env) suiteJob() ([]string, error) {
	const playwright = nodeModules + "/@playwright/test/cli.js"
	return e.browserJob(browserPlan{HoldMillis: 1000}, 9, playwright, "test", "--config", "bench/work/suite")
}

func peakOfSuite(e *env) ([]figure, error) { return e.peakOfBrowser(e.suiteJob()) }

func peakOfCanvases(e *env) ([]figure, error) {
	return e.peakOfBrowser(e.browserJob(browserPlan{HoldMillis: 1000, Canvases: 4}, 6, pagesScript))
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

func (e *env) peakOfBrowser(job []string, err error) ([]figure, error) {
	if err != nil {
		return nil, err
	}
	return e.peak(func() []string { return job })
}

// peak runs a job under brood, then beside a neighbour too, and again under the poller and GNU time. No two
// runs use exactly the same memory, so each tool is compared with the true peak of its own run.
func (e *env) peak(job func() []string) ([]figure, error) {
	truth, alone, err := e.peakUnderBrood("alone", job())
	if err != nil {
		return nil, err
	}
	neighbour := e.command(e.loops("shared", 3000)...)
	if err := neighbour.Start(); err != nil {
		return nil, err
	}
	_, beside, err := e.peakUnderBrood("beside a neighbour that churns shared memory", job())
	_, _ = neighbour.Process.Kill(), neighbour.Wait() // Its status is that of the kill.
	if err != nil {
		return nil, err
	}

	var found pollerResult
	ofPeers, err := e.withTruePeak(trial{job: slices.Concat(e.gnuTime(), job())}, func(e *env, t trial) (err error) {
		_, found, err = e.underPSSPoller(t)
		return err
	})
	if err != nil {
		return nil, err
	}
	maxRSS, err := e.readMaxRSS()
	return slices.Concat([]figure{
		mebibytes("the truth: the cgroup's highest `anon` + `shmem`", truth.memory),
		mebibytes("of which `shmem`", truth.shared),
		excess("its growth since the reading before", truth.memory, truth.memory-truth.step),
		millis("the longest time between two readings", truth.gap),
	}, alone, beside, []figure{
		excess("error of the cgroup's `memory.peak`", truth.charged, truth.memory),
		excess("error of GNU time's maximum RSS", maxRSS, ofPeers.memory),
		excess("error of psutil's summed PSS, every 100 ms", found.PeakPSS, ofPeers.memory),
	}), err
}

func (e *env) peakUnderBrood(where string, job []string) (truePeak, []figure, error) {
	var r *report.Report
	truth, err := e.withTruePeak(trial{job: job}, func(e *env, t trial) (err error) {
		_, r, err = e.underBroodReport(t)
		return err
	})
	if err != nil {
		return truth, nil, err
	}
	peak := r.PeakRange()
	if peak == nil || peak.Upper == nil {
		return truth, nil, fmt.Errorf("brood's peak has no upper end: %q", r.Totals.PeakMemoryDoubts)
	}
	return truth, []figure{
		excess(where+": error of brood's peak", peak.Best, truth.memory).within(1),
		excess(where+": the lower end, against the truth", peak.Lower, truth.memory).atMost(0),
		excess(where+": the upper end, against the truth", *peak.Upper, truth.memory).atLeast(0),
		widthOf(where+": width of the range", r).atMost(2),
	}, nil
}

// widthOf returns the width of a report's range, in percent of its peak.
func widthOf(label string, r *report.Report) figure {
	peak := r.PeakRange()
	if peak.Upper == nil {
		return figure{Label: label, Unit: "%", Value: math.MaxFloat64}
	}
	return excess(label, peak.Best+*peak.Upper-peak.Lower, peak.Best)
}
