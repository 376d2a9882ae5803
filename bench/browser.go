package main

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit/chromium"
	"github.com/brood/brood/internal/testkit/devtools"
)

const (
	pageMiB     = 20
	nodeModules = ".cache/node/node_modules"
	pagesScript = "bench/work/pages.js"
)

// A plan tells the programs in work/ what to do with a browser.
type plan struct {
	ExecutablePath string   `json:"executablePath"`
	Args           []string `json:"args"`
	URLs           []string `json:"urls"`
	MiB            int      `json:"mib"`
	HoldMillis     int64    `json:"holdMs"`
	Canvases       int      `json:"canvases"`
}

// node returns a job that runs a script on n pages, which sites serves from outside the job.
func (p plan) node(sites *devtools.Sites, n int, script ...string) (job []string, err error) {
	if p.ExecutablePath, err = chromium.Any.Find(); err != nil {
		return nil, err
	}
	p.Args, p.MiB, p.URLs = chromium.OfflineFlags(os.Geteuid()), pageMiB, make([]string, n)
	for i := range p.URLs {
		if p.URLs[i], err = sites.Add(pageMiB); err != nil {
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

// playwright returns a job that visits n pages. With a time to hold them, it keeps all of them open.
func playwright(sites *devtools.Sites, n int, hold time.Duration) ([]string, error) {
	return plan{HoldMillis: hold.Milliseconds()}.node(sites, n, pagesScript)
}

func pages(l *lab) ([]figure, error) {
	sites := devtools.NewSites()
	defer sites.Close()
	job, err := playwright(sites, 20, 0)
	if err != nil {
		return nil, err
	}
	c, err := l.contest(func() []string { return job })
	return c.figures(c.share().atMost(1), c.againstPoller().atMost(1.0/3)), err
}

func tabs(l *lab) ([]figure, error) {
	sites := devtools.NewSites()
	defer sites.Close()
	job, err := playwright(sites, 12, 2*time.Second)
	if err != nil {
		return nil, err
	}
	// No two runs hold quite the same, so each is compared with its own truth.
	var (
		ofBrood, ofPoller, ofTime peaks
		totals                    report.Totals
		found                     polled
		maxRSS                    uint64
	)
	sampled := func(p *peaks) trial {
		return trial{job: job, interval: 200 * time.Millisecond, sample: func(int) { p.raise(l.cgroup) }}
	}
	err = l.inTurn(
		func() (err error) { _, totals, err = l.underBroodJSON(sampled(&ofBrood)); return },
		func() (err error) { _, found, err = l.underPoller(sampled(&ofPoller)); return },
		func() (err error) { _, maxRSS, err = l.underTime(sampled(&ofTime)); return },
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

func (p *peaks) raise(c cgroup) {
	sums, err := c.sumRollups()
	p.pssAnon, p.rss, p.err = max(p.pssAnon, sums.pssAnon), max(p.rss, sums.rss), errors.Join(p.err, err)
}
