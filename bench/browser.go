package main

import (
	"encoding/json"
	"errors"
	"os"
	"time"

	"github.com/brood/brood/internal/browse"
	"github.com/brood/brood/internal/browse/chromium"
	"github.com/brood/brood/internal/report"
)

const pageMiB = 20

// playwright returns a job that visits n pages, which sites serves from outside
// the job. With a time to hold them, it keeps all of them open.
func playwright(sites *browse.Sites, n int, hold time.Duration) ([]string, error) {
	browser, err := chromium.Any.Find()
	if err != nil {
		return nil, err
	}
	urls := make([]string, n)
	for i := range urls {
		if urls[i], err = sites.Add(pageMiB); err != nil {
			return nil, err
		}
	}
	plan, err := json.Marshal(map[string]any{
		"executablePath": browser, "args": chromium.OfflineFlags(os.Geteuid()),
		"urls": urls, "mib": pageMiB, "holdMs": hold.Milliseconds(),
	})
	return []string{"env", "NODE_PATH=.cache/node/node_modules", "node", "bench/work/pages.js", string(plan)}, err
}

func pages(l *lab) ([]figure, error) {
	sites := browse.NewSites()
	defer sites.Close()
	job, err := playwright(sites, 20, 0)
	if err != nil {
		return nil, err
	}
	c, err := l.contest(func() []string { return job })
	return c.figures(c.share().atMost(1), c.againstPoller().atMost(1.0/3)), err
}

func tabs(l *lab) ([]figure, error) {
	sites := browse.NewSites()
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

// peaks are the highest sums over a cgroup's processes, read without brood's code.
type peaks struct {
	pssAnon, rss uint64
	err          error
}

func (p *peaks) raise(c cgroup) {
	pids, err := c.pids()
	p.err = errors.Join(p.err, err)
	var pssAnon, rss uint64
	for _, pid := range pids {
		rollup, err := os.ReadFile("/proc/" + pid + "/smaps_rollup")
		if err != nil || len(rollup) == 0 {
			continue // it has ended
		}
		anonKiB, err1 := findNumber(rollup, "Pss_Anon:")
		rssKiB, err2 := findNumber(rollup, "Rss:")
		p.err = errors.Join(p.err, err1, err2)
		pssAnon += anonKiB << 10
		rss += rssKiB << 10
	}
	p.pssAnon, p.rss = max(p.pssAnon, pssAnon), max(p.rss, rss)
}
