// Package sizing works out what runner a job needs, and how many workers fit a given one. It goes by reports alone.
package sizing

import (
	"cmp"
	"io"
	"math"
	"slices"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// Schema names the format of an [Advice].
const Schema = "brood.size/v1"

// Run is one report, with what to call it in a warning.
type Run struct {
	Name string
	*report.Report
	job string
	// unfinished says why the job may not have reached its peak, or is empty.
	unfinished string
}

// NewRun keeps only what sizing needs of a report, so that a folder of any size fits in memory.
func NewRun(name string, r *report.Report) Run {
	brief := *r
	brief.Marks, brief.Processes, brief.Timeline = nil, nil, nil
	run := Run{Name: name, Report: &brief, job: r.JobName(), unfinished: r.Unfinished()}
	if r.Totals.OOMKilled > 0 {
		run.unfinished = "lost " + text.Processes(r.Totals.OOMKilled) + " to the OOM killer"
	}
	return run
}

// Advice is a runner that is enough for each of the runs. A nil figure is unknown.
type Advice struct {
	Schema  string `json:"schema"`
	Reports int    `json:"reports"`
	// MemoryBytes and CPUs are what the job needs with Workers, or with one if none fits.
	MemoryBytes *uint64 `json:"memory_bytes"`
	CPUs        *int    `json:"cpus"`
	// Workers is how many to run on Runner. Without one, it is the most that any run had.
	Workers *int `json:"workers"`
	// PeakMemoryBytes is MemoryBytes without the margin, and BusyCPUs is CPUs before it was rounded.
	PeakMemoryBytes *uint64  `json:"peak_memory_bytes"`
	MarginPercent   int      `json:"margin_percent"`
	BusyCPUs        *float64 `json:"busy_cpus"`
	// UsefulWorkers is the most that could help.
	UsefulWorkers *int `json:"useful_workers"`
	// LowerBound says that the job may need more, for a reason in Warnings.
	LowerBound bool     `json:"lower_bound"`
	Runner     *Fit     `json:"runner"`
	Warnings   []string `json:"warnings"`
	// Jobs has the advice for each job alone, with the heaviest first. It is empty unless there are several.
	Jobs []Job `json:"jobs,omitempty"`

	// Heaviest has the highest figures for one worker. It is nil if no run has workers.
	Heaviest *report.Workers `json:"-"`
	// MeasuredBytes is the measured peak that PeakMemoryBytes comes of. It is nil for another number of workers.
	MeasuredBytes *uint64 `json:"-"`
	// FilledCPUs says that a worker may use more CPUs than its run had.
	FilledCPUs bool `json:"-"`
	// WasStarved says that a run was short of CPU.
	WasStarved bool `json:"-"`
}

// Job is the advice for the runs of one name.
type Job struct {
	Name string `json:"name"`
	*Advice
}

// Advise needs at least one run. The runner may be zero.
func Advise(runs []Run, runner Runner) *Advice {
	a := adviseTogether(runs, runner)
	byJob := map[string][]Run{}
	for _, run := range runs {
		byJob[run.job] = append(byJob[run.job], run)
	}
	if len(byJob) == 1 {
		return a
	}
	for name, own := range byJob {
		a.Jobs = append(a.Jobs, Job{name, adviseTogether(own, runner)})
	}
	slices.SortFunc(a.Jobs, func(a, b Job) int {
		return cmp.Or(report.HeavierFirst(a.MemoryBytes, b.MemoryBytes), cmp.Compare(a.Name, b.Name))
	})
	a.Warnings = append(a.Warnings, "the reports are of different jobs: this is enough for each, but not for all at once")
	return a
}

// AddDamaged names the reports that could not be read. Their jobs may have needed more.
func (a *Advice) AddDamaged(damaged []error) {
	for _, err := range damaged {
		a.Warnings = append(a.Warnings, err.Error())
		a.LowerBound = true
	}
}

func adviseTogether(runs []Run, runner Runner) *Advice {
	a := &Advice{Schema: Schema, Reports: len(runs), MarginPercent: report.MarginPercent}
	for _, run := range runs {
		a.WasStarved = a.WasStarved || run.CPU.Cause != nil
		a.FilledCPUs = a.FilledCPUs || run.WorkersFilledCPUs()
		if w := run.Workers; w != nil {
			a.Workers = higher(a.Workers, &w.Count)
			a.Heaviest = heavierOf(cmp.Or(a.Heaviest, w), w)
		}
	}
	a.UsefulWorkers = usefulWorkers(runs)
	if runner == (Runner{}) {
		for _, run := range runs {
			a.include(needAsRun(run.Report))
		}
	} else {
		a.fit(runs, runner)
	}
	a.warn(runs)
	return a
}

// include raises the advice to a run's need.
func (a *Advice) include(n need) {
	if higher(a.PeakMemoryBytes, n.peak) != a.PeakMemoryBytes {
		a.PeakMemoryBytes, a.MeasuredBytes = n.peak, n.measured
	}
	if a.PeakMemoryBytes != nil {
		a.MemoryBytes = new(roundUp(report.WithMargin(*a.PeakMemoryBytes)))
	}
	if n.busy != nil {
		a.BusyCPUs = higher(a.BusyCPUs, new(math.Round(*n.busy*1000)/1000))
		a.CPUs = higher(a.CPUs, new(n.wholeCPUs()))
	}
}

func heavierOf(a, b *report.Workers) *report.Workers {
	heavier := *a
	if b.EachBytes > a.EachBytes {
		heavier = *b
	}
	heavier.EachCPUs = higher(a.EachCPUs, b.EachCPUs)
	return &heavier
}

// usefulWorkers returns nil unless each run with workers has a figure.
func usefulWorkers(runs []Run) (most *int) {
	for _, run := range runs {
		if run.Workers == nil {
			continue
		}
		useful := run.UsefulWorkers()
		if useful == nil || *useful == 0 {
			return nil
		}
		most = higher(most, useful)
	}
	return most
}

// higher ignores a figure that is unknown.
func higher[N int | uint64 | float64](a, b *N) *N {
	if a == nil || b != nil && *b > *a {
		return b
	}
	return a
}

// roundUp returns the next size that is shown without rounding, so that the figure on the screen is enough too.
func roundUp(bytes uint64) uint64 {
	const mib, gib = 1 << 20, 1 << 30
	step := float64(gib)
	switch {
	case bytes <= gib:
		step = mib
	case bytes <= 100*gib:
		step = gib / 10.0
	}
	return max(uint64(math.Ceil(float64(bytes)/step)*step), bytes)
}

// WriteJSON writes the advice as one document.
func WriteJSON(w io.Writer, a *Advice) error { return text.WriteJSON(w, a) }
