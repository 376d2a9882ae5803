package history

import (
	"cmp"
	"slices"
	"time"

	"github.com/brood/brood/internal/report"
)

// Collector keeps what a history needs of each report. The zero value is ready to use.
type Collector struct {
	jobs   map[jobKey]*jobData
	copies int
}

type jobKey struct{ project, name string }

// jobData is what was collected under one name.
type jobData struct {
	jobKey
	entries []*entry
	byID    map[reportID]*entry
	marks   map[string]*markData
}

// reportID is equal for all reports of one execution: for copies, and for a checkpoint and the final report.
type reportID struct {
	bootID, root string
	started      time.Time
	shard        report.Shard
	ci           report.CI
}

// entry is what is kept of one report, apart from its marks.
type entry struct {
	reportID
	path        string
	setup       setup
	memoryBytes uint64
	cpuModel    string
	// leftOut says why the figures are no baseline, to follow the words "the run". It is empty if they are.
	leftOut string
	// markDoubt says why the figures of the marks are no baseline, if the rest of the report is one.
	markDoubt string
	// The wall time is the part of the duration that is compared.
	peakMemory, peakPrivate, cpu, duration, wall float64

	isOpen bool
	// run is nil if a later report of the same execution has replaced this one.
	run *run
	// counts is false for an attempt that was retried.
	counts bool
}

// Add takes the figures of a report, and keeps no reference to the report. The order of the calls does not matter.
func (c *Collector) Add(path string, r *report.Report) {
	e := newEntry(path, r)
	job := c.job(jobKey{project: e.ci.Project, name: r.JobName()})
	if earlier := job.byID[e.reportID]; earlier != nil {
		c.copies++
		if !earlier.isOpen || e.isOpen && e.duration <= earlier.duration {
			return
		}
	}
	job.byID[e.reportID] = e
	job.addMarks(len(job.entries), r)
	job.entries = append(job.entries, e)
}

// HasBranch reports whether any report is of this branch.
func (c *Collector) HasBranch(branch string) bool {
	for _, job := range c.jobs {
		if slices.ContainsFunc(job.entries, func(e *entry) bool { return e.ci.Branch == branch }) {
			return true
		}
	}
	return false
}

func (c *Collector) job(key jobKey) *jobData {
	if c.jobs == nil {
		c.jobs = map[jobKey]*jobData{}
	}
	if c.jobs[key] == nil {
		c.jobs[key] = &jobData{jobKey: key, byID: map[reportID]*entry{}, marks: map[string]*markData{}}
	}
	return c.jobs[key]
}

func newEntry(path string, r *report.Report) *entry {
	e := &entry{
		reportID: reportID{
			bootID: r.Host.BootID, root: r.Job.Root, started: r.Job.StartedAt.UTC(),
			shard: *cmp.Or(r.Job.Shard, &report.Shard{}), ci: *cmp.Or(r.Job.CI, &report.CI{}),
		},
		path: path, setup: setupOf(r), memoryBytes: runnerMemory(r), leftOut: r.Unfinished(), isOpen: r.Job.Open,
		peakMemory: valueOf(r.Totals.PeakMemoryBytes), peakPrivate: valueOf(r.Totals.PeakPrivateBytes),
		cpu: valueOf(r.Totals.CPU), duration: unknown, wall: unknown, cpuModel: r.Host.CPUModel,
	}
	if !e.shard.IsValid() {
		e.shard = report.Shard{Index: 1, Total: 1}
	}
	if doubts := r.MarkDoubts(); len(doubts) > 0 {
		e.markDoubt = doubts[0]
	}
	if r.Job.Duration > 0 {
		e.duration, e.wall = float64(r.Job.Duration), wallTime(&r.Job.Duration, r.Totals.Timing, &r.CPU)
	}
	switch {
	case e.started.IsZero():
		e.leftOut = noStart
	case e.leftOut == "" && r.HasGaps():
		e.leftOut = "has incomplete evidence"
	}
	return e
}

const noStart = "has no start time"

// History searches what was collected. It follows the given branch, or else each job's main one.
// damaged has an error for each file that could not be read.
func (c *Collector) History(branch string, damaged []error) *History {
	h := &History{Schema: Schema, Copies: c.copies, Damaged: []string{}, Jobs: []*Job{}}
	for _, err := range damaged {
		h.Damaged = append(h.Damaged, err.Error())
	}
	for _, data := range c.jobs {
		h.Reports += len(data.byID)
		h.Jobs = append(h.Jobs, data.history(branch))
	}
	slices.SortFunc(h.Jobs, func(a, b *Job) int {
		return cmp.Or(b.urgency()-a.urgency(), cmp.Compare(a.Name, b.Name),
			cmp.Compare(*cmp.Or(a.Project, new("")), *cmp.Or(b.Project, new(""))))
	})
	return h
}

func (j *Job) urgency() int {
	switch {
	case len(j.Changes) > 0 && j.Changes[0].Mark == nil:
		return 4
	case len(j.Changes) > 0:
		return 3
	case len(j.Creeping) > 0:
		return 2
	}
	return min(len(j.Flaky), 1)
}
