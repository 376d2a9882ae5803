package history

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/brood/brood/internal/report"
)

// run is the reports of one run of a job.
type run struct {
	// first is the report that started first.
	first *entry
	// shards has the report that counts for each shard, by its index.
	shards map[int]*entry
	// position is the run's place in the timeline, or -1 if it is on another branch.
	position int
	// setup is a position in the job's list.
	setup int
}

// joinRuns returns the runs in the order of their starts. A retry joins the run that it repeats, however late it came.
func (j *jobData) joinRuns() (runs []*run) {
	type key struct {
		pipelineRun, commit, branch string
		shards                      int
	}
	entries := slices.SortedFunc(maps.Values(j.byID), func(a, b *entry) int {
		return cmp.Or(a.started.Compare(b.started), a.ci.Attempt-b.ci.Attempt, cmp.Compare(a.path, b.path))
	})
	latest := map[key]*run{}
	for _, e := range entries {
		k := key{e.ci.PipelineRun, e.ci.Commit, e.ci.Branch, e.shard.Total}
		if r := latest[k]; r == nil || r.shards[e.shard.Index] != nil && !e.retries(r.shards[e.shard.Index]) {
			latest[k] = &run{first: e, shards: map[int]*entry{}, position: -1}
			runs = append(runs, latest[k])
		}
		latest[k].add(e)
	}
	return runs
}

// retries takes an earlier report of the same shard and run of the pipeline. Some systems count attempts, and others
// give a retry a new ID. Without either, a script has run the command twice, and each is a run.
func (e *entry) retries(earlier *entry) bool {
	return e.ci.PipelineRun != "" && (e.ci.Attempt != earlier.ci.Attempt || e.ci.Run != earlier.ci.Run)
}

// add lets the last attempt count, unless only an earlier one is a baseline.
func (r *run) add(e *entry) {
	e.run = r
	earlier := r.shards[e.shard.Index]
	if earlier != nil && earlier.leftOut == "" && e.leftOut != "" {
		e.counts = false
		return
	}
	if earlier != nil {
		earlier.counts = false
	}
	e.counts = true
	r.shards[e.shard.Index] = e
}

// entries returns the reports that count, in the order of their shards.
func (r *run) entries() []*entry {
	return slices.SortedFunc(maps.Values(r.shards), func(a, b *entry) int { return a.shard.Index - b.shard.Index })
}

func (r *run) missingShards() int { return r.first.shard.Total - len(r.shards) }

// leftOut says why the figures of the whole run are no baseline. It is empty if they are.
func (r *run) leftOut() string {
	for _, e := range r.entries() {
		if e.leftOut != "" {
			return e.leftOut
		}
	}
	if r.missingShards() > 0 {
		return lacksShard
	}
	return ""
}

const lacksShard = "lacks a shard"

// figure returns the whole run's figure as it is compared.
func (r *run) figure(f Figure) float64 {
	return r.combine(f, func(e *entry) float64 {
		switch f {
		case PeakMemory:
			return e.peakMemory
		case PeakPrivate:
			return e.peakPrivate
		case CPU:
			return e.cpu
		}
		return e.wall
	})
}

func (r *run) combine(f Figure, value func(*entry) float64) (all float64) {
	if r.missingShards() > 0 {
		return unknown
	}
	for _, e := range r.entries() {
		all = f.combine(all, value(e))
	}
	return all
}

// combine joins the figures of two shards. Shards run side by side, so only their CPU time adds up.
func (f Figure) combine(a, b float64) float64 {
	if f == CPU {
		return a + b
	}
	return max(a, b)
}

// setups returns the different setups of the run's shards, which nearly always have the same one.
func (r *run) setups() (key, words string) {
	described := map[string]string{}
	for _, e := range r.entries() {
		described[fmt.Sprint(e.setup)] = e.setup.describe(e.memoryBytes)
	}
	key = strings.Join(slices.Sorted(maps.Keys(described)), "")
	words = strings.Join(slices.Sorted(maps.Values(described)), " and ")
	if total := r.first.shard.Total; total > 1 {
		return fmt.Sprint(key, total), fmt.Sprintf("%d shards on %s", total, words)
	}
	return key, words
}

func (r *run) document() Run {
	doc := Run{
		Commit: orNil(r.first.ci.Commit), Setup: r.setup, LeftOut: orNil(r.leftOut()),
		PeakMemoryBytes: figureOf[uint64](r.figure(PeakMemory)), PeakPrivateBytes: figureOf[uint64](r.figure(PeakPrivate)),
		CPU:      figureOf[report.Millis](CPU.round(r.figure(CPU))),
		Duration: figureOf[report.Millis](r.combine(Duration, func(e *entry) float64 { return e.duration })),
	}
	if !r.first.started.IsZero() {
		doc.StartedAt = &r.first.started
	}
	for _, e := range r.entries() {
		doc.Files = append(doc.Files, e.path)
	}
	return doc
}
