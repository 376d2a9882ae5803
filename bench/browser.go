package main

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit/chromium"
)

const (
	pageMiB     = 20
	nodeModules = ".cache/node/node_modules"
	pagesScript = "bench/work/pages.js"
)

// A browserPlan tells the scripts in work/ what to do with a browser. They read it from $PLAN.
type browserPlan struct {
	ExecutablePath string   `json:"executablePath"`
	Args           []string `json:"args"`
	URLs           []string `json:"urls"`
	MiB            int      `json:"mib"`
	HoldMillis     int64    `json:"holdMs"`
	Canvases       int      `json:"canvases"`
}

// browserJob returns a job that runs a Node.js script on n pages. This program serves
// the pages, so the server is not a part of the job.
func (e *env) browserJob(p browserPlan, n int, script ...string) (job []string, err error) {
	if p.ExecutablePath, err = chromium.Any.Find(); err != nil {
		return nil, err
	}
	p.Args = chromium.OfflineFlags(os.Geteuid())
	p.MiB = pageMiB
	p.URLs = make([]string, n)
	for i := range p.URLs {
		if p.URLs[i], err = e.sites.Add(pageMiB); err != nil {
			return nil, err
		}
	}
	modules, err := filepath.Abs(nodeModules)
	if err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(p)
	return append([]string{"env", "NODE_PATH=" + modules, "PLAN=" + string(encoded), "node"}, script...), err
}

// visitPages returns a job that opens and closes n pages, one after another.
func (e *env) visitPages(n int) ([]string, error) { return e.browserJob(browserPlan{}, n, pagesScript) }

func pages(e *env) ([]figure, error) {
	job, err := e.visitPages(20)
	if err != nil {
		return nil, err
	}
	c, err := e.compareWithPoller(func() []string { return job })
	return c.figures(c.share().atMost(1), c.againstPoller().atMost(1.0/3)), err
}

func tabs(e *env) ([]figure, error) {
	job, err := e.browserJob(browserPlan{HoldMillis: 2000}, 12, pagesScript)
	if err != nil {
		return nil, err
	}
	// No two runs use exactly the same memory, so each tool is compared with the true peak of its own run.
	var (
		ofBrood, ofPoller, ofTime peaks
		totals                    report.Totals
		found                     pollerResult
		maxRSS                    uint64
	)
	sampled := func(p *peaks) trial {
		return trial{job: job, interval: 200 * time.Millisecond, sample: func(int) { p.update(e.cgroup) }}
	}
	err = e.runRotated(
		func() (err error) { _, totals, err = e.underBroodJSON(sampled(&ofBrood)); return },
		func() (err error) { _, found, err = e.underPoller(sampled(&ofPoller)); return },
		func() (err error) { _, maxRSS, err = e.underTime(sampled(&ofTime)); return },
	)
	if err := errors.Join(err, ofBrood.err, ofPoller.err, ofTime.err); err != nil {
		return nil, err
	}
	if totals.PeakPrivateBytes == nil {
		return nil, errors.New("brood's report has no private peak")
	}
	return []figure{
		mebibytes("the highest sum of `Pss_Anon`", ofBrood.pssAnon),
		mebibytes("brood's private peak", *totals.PeakPrivateBytes),
		excess("error of brood's private peak", *totals.PeakPrivateBytes, ofBrood.pssAnon).within(3),
		excess("error of psutil's summed RSS", found.PeakRSS, ofPoller.pssAnon),
		excess("error of psutil's summed RSS less shared pages", found.PeakPrivate, ofPoller.pssAnon),
		excess("error of GNU time's maximum RSS", maxRSS, ofTime.pssAnon),
		excess("error of summed RSS, read with `Pss_Anon`", ofBrood.rss, ofBrood.pssAnon),
	}, nil
}

// peaks are the highest sums over a cgroup's processes.
type peaks struct {
	pssAnon, rss uint64
	err          error
}

func (p *peaks) update(c cgroup) {
	sums, err := c.sumRollups()
	p.pssAnon = max(p.pssAnon, sums.pssAnon)
	p.rss = max(p.rss, sums.rss)
	p.err = errors.Join(p.err, err)
}
