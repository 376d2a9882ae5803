package sizing

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/brood/brood/internal/report"
)

// Runner is what a job may use. A nil figure sets no limit.
type Runner struct {
	MemoryBytes *uint64  `json:"memory_bytes"`
	CPUs        *float64 `json:"cpus"`
}

// Fit says how the job fits a runner.
type Fit struct {
	Runner
	// ByMemory and ByCPU count the workers that fit. Each is nil if it is unknown, or the runner sets no such limit.
	ByMemory *int `json:"fit_by_memory"`
	ByCPU    *int `json:"fit_by_cpu"`
	// LimitedBy is nil if the number of workers is unknown.
	LimitedBy *Limit `json:"limited_by"`
	// The runner lacks these for one worker, or for a job without workers. Each is nil if it lacks nothing that is known.
	LacksMemoryBytes *uint64  `json:"lacks_memory_bytes"`
	LacksCPUs        *float64 `json:"lacks_cpus"`
}

// Limit is what keeps the number of workers from being higher.
type Limit string

// ByWork means that the job has no work for more.
const (
	ByMemory Limit = "memory"
	ByCPU    Limit = "cpu"
	ByWork   Limit = "work"
)

// IsTooSmall reports whether the runner lacks anything.
func (f *Fit) IsTooSmall() bool { return f.LacksMemoryBytes != nil || f.LacksCPUs != nil }

// fit sets the number of workers for a runner, and what the job needs with them.
func (a *Advice) fit(runs []Run, runner Runner) {
	f := &Fit{Runner: runner}
	a.Runner, a.Workers = f, nil
	for _, run := range runs {
		f.ByMemory = lower(f.ByMemory, run.FitByMemory(runner.MemoryBytes))
		f.ByCPU = lower(f.ByCPU, run.FitByCPU(runner.CPUs))
		f.includeLack(run.Report, a.Heaviest != nil)
	}
	if a.Heaviest != nil {
		a.chooseWorkers()
	}
	workers := a.Workers
	if workers == nil {
		workers = f.ByMemory
	}
	for _, run := range runs {
		if workers == nil {
			a.include(needAsRun(run.Report))
		} else {
			a.include(needWith(run.Report, max(*workers, 1)))
		}
	}
	// Rounding must not ask for more than a runner that is enough.
	if a.MemoryBytes != nil && runner.MemoryBytes != nil && f.LacksMemoryBytes == nil {
		a.MemoryBytes = lower(a.MemoryBytes, runner.MemoryBytes)
	}
	if f.ByCPU != nil && *f.ByCPU > 0 {
		a.CPUs = lower(a.CPUs, new(int(math.Ceil(*runner.CPUs))))
	}
}

// includeLack takes whether any run has workers. If so, they decide how many CPUs are needed.
func (f *Fit) includeLack(r *report.Report, anyHasWorkers bool) {
	least := needWith(r, 1)
	if r.Workers != nil {
		least.peak = new(r.PeakWith(1)) // This decides whether one fits.
	}
	if room := f.MemoryBytes; room != nil && least.peak != nil && report.WithMargin(*least.peak) > *room {
		f.LacksMemoryBytes = higher(f.LacksMemoryBytes, new(roundUp(report.WithMargin(*least.peak)-*room)))
	}
	if f.CPUs == nil || least.busy == nil || anyHasWorkers && r.Workers == nil {
		return
	}
	if lack := report.LeastCPUs(*least.busy) - *f.CPUs; lack > 0 {
		const noise = 1e-9
		f.LacksCPUs = higher(f.LacksCPUs, new(max(math.Ceil(lack*100-noise), 1)/100))
	}
}

// chooseWorkers leaves the number unknown if that for any of the runner's limits is.
func (a *Advice) chooseWorkers() {
	f := a.Runner
	if f.LacksMemoryBytes != nil {
		f.ByMemory = new(0) // The run that lacks it may be one without workers.
	}
	if !f.IsTooSmall() && (f.MemoryBytes != nil && f.ByMemory == nil || f.CPUs != nil && f.ByCPU == nil) {
		return
	}
	for _, c := range []struct {
		limit Limit
		fit   *int
	}{{ByMemory, f.ByMemory}, {ByCPU, f.ByCPU}, {ByWork, a.UsefulWorkers}} {
		if c.fit != nil && (a.Workers == nil || *c.fit < *a.Workers) {
			a.Workers, f.LimitedBy = c.fit, &c.limit
		}
	}
}

// lower ignores a figure that is unknown.
func lower[N int | uint64](a, b *N) *N {
	if a == nil || b != nil && *b < *a {
		return b
	}
	return a
}

// CPUs is a pflag.Value for a number of CPUs. Count is nil until the flag is given.
type CPUs struct {
	Count *float64
}

// Set implements pflag.Value. It also takes thousandths, as Kubernetes writes them.
func (c *CPUs) Set(value string) error {
	const least, most = 0.001, 1 << 16
	digits, isThousandths := strings.CutSuffix(strings.TrimSpace(value), "m")
	count, err := strconv.ParseFloat(digits, 64)
	if err != nil || strings.Trim(digits, "-0123456789.") != "" {
		return errors.New("write a number of CPUs as 4, 1.5 or 500m")
	}
	if isThousandths {
		count /= 1000
	}
	if count < least || count > most {
		return errors.New("a runner has from 0.001 to 65,536 CPUs")
	}
	c.Count = &count
	return nil
}

func (c *CPUs) String() string {
	if c.Count == nil {
		return ""
	}
	return strconv.FormatFloat(*c.Count, 'f', -1, 64)
}

// Type implements pflag.Value.
func (*CPUs) Type() string { return "N" }
