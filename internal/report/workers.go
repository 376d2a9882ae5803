package report

import (
	"cmp"
	"math"
	"sort"
)

// Workers describes the processes of one kind that ran the job's tests, each with its descendants.
type Workers struct {
	// Count is how many ran side by side.
	Count int `json:"count"`
	// Label is what each of them is called. It is empty if they are called differently.
	Label string `json:"label"`
	// BaseBytes is the most that the rest of the job held while they ran, and RestBytes the most at any time.
	BaseBytes uint64  `json:"base_bytes"`
	RestBytes *uint64 `json:"rest_bytes"`
	// EachBytes is what one added on average.
	EachBytes uint64 `json:"each_bytes"`
	// BuildupBytes is what one gained in a quarter of its life by running test after test. More workers each run fewer.
	BuildupBytes *uint64 `json:"buildup_bytes"`
	// HeaviestBytes has the highest peaks, in falling order. A prediction counts so many workers with those.
	HeaviestBytes []uint64 `json:"heaviest_bytes,omitempty"`
	Uneven        bool     `json:"uneven,omitempty"`
	// CPU is what the whole job used while they ran.
	CPU *Millis `json:"cpu_ms"`
	// EachCPUs is what one would keep busy with CPUs to spare, together with its share of the rest of the job.
	EachCPUs *float64 `json:"each_cpus"`
	// Useful is the number from which the longest file or test decides how long the job takes.
	Useful *int `json:"useful"`
	// Fit is the lesser of how many fit in Host.RoomBytes, and in CPU.Available.
	Fit         *int `json:"fit"`
	FitByMemory *int `json:"fit_by_memory"`
	FitByCPU    *int `json:"fit_by_cpu"`
}

// MarginPercent is added to a peak for what that leaves out: the kernel's memory, the programs' code in the page cache,
// and the difference between two runs.
const MarginPercent = 20

const (
	// maxFit is more workers than any machine can run.
	maxFit = 1 << 20
	// minCPUShare is the least of its CPU that one worker can do with. With less, its tests would count as starved.
	minCPUShare = 0.7
	// With less than minBusyShare of the CPUs in use, one more worker is clearly faster.
	minBusyShare = 0.8
)

// WithMargin returns the memory that a runner needs for a peak.
func WithMargin(peak uint64) uint64 { return peak + peak*MarginPercent/100 }

// PeakWith predicts the job's peak of memory with n workers, which must be at least 1. The report must have Workers.
func (r *Report) PeakWith(n int) uint64 {
	w := r.Workers
	peak := max(w.peakWith(n), float64(*cmp.Or(w.RestBytes, new(uint64))))
	if measured := r.PeakRange(); measured != nil {
		if float64(measured.Best) > 1.1*w.peakWith(w.Count) {
			peak = max(peak, float64(measured.Best)) // The workers do not explain it, so fewer would not lower it.
		}
		if upper := measured.Upper; upper != nil && *upper > measured.Best {
			peak += float64(*upper - measured.Best)
		}
	}
	return uint64(min(peak, maxFigure))
}

func (w *Workers) peakWith(n int) float64 {
	heaviest := w.HeaviestBytes[:min(n, len(w.HeaviestBytes))]
	peak := float64(w.BaseBytes) + float64(n-len(heaviest))*float64(w.EachBytes)
	for _, bytes := range heaviest {
		peak += float64(max(bytes, w.EachBytes))
	}
	buildup := min(*cmp.Or(w.BuildupBytes, new(uint64)), w.EachBytes/2)
	if n < w.Count {
		buildup *= 2 // The rise is not steady, so it is taken low for more workers, and high for fewer.
	}
	return peak - float64(n-w.Count)*float64(buildup)
}

// FitByMemory returns how many workers fit in so many bytes, with the margin. It is nil if that is unknown.
func (r *Report) FitByMemory(room *uint64) *int {
	if room == nil || r.Workers == nil || r.Workers.EachBytes == 0 {
		return nil
	}
	return new(sort.Search(maxFit, func(n int) bool { return WithMargin(r.PeakWith(n+1)) > *room }))
}

// FitByCPU returns how many workers keep so many CPUs busy. It is nil if that is unknown.
func (r *Report) FitByCPU(cpus *float64) *int {
	w := r.Workers
	switch {
	case cpus == nil || w == nil || w.EachCPUs == nil:
		return nil
	case *w.EachCPUs == 0:
		return new(maxFit)
	case *cpus < LeastCPUs(*w.EachCPUs):
		return new(0)
	}
	fit := max(math.Round(*cpus / *w.EachCPUs), 1)
	if fit**w.EachCPUs < minBusyShare**cpus && *cpus/(fit+1) >= LeastCPUs(*w.EachCPUs) {
		fit++
	}
	return new(int(min(fit, maxFit)))
}

// LeastCPUs returns the fewest CPUs on which a worker or a job is not starved, if it would keep so many busy. Its
// further threads only make it faster.
func LeastCPUs(busy float64) float64 { return minCPUShare * min(busy, 1) }

// WorkersFilledCPUs reports whether each worker had more threads ready to run than the job had CPUs. EachCPUs is then
// only a lower bound. The waits do not say how much more it would use, since brief threads queue up under load.
func (r *Report) WorkersFilledCPUs() bool {
	w, available := r.Workers, r.CPU.Available
	if w == nil || w.EachCPUs == nil || w.CPU == nil || available == nil || *w.EachCPUs < *available/2 {
		return false
	}
	const clearlyMore = 1.25
	crowd := clearlyMore * float64(w.Count) * max(*available, *w.EachCPUs, 1)
	var usedInCrowd float64
	for i, s := range r.CPUTimeline {
		if s.Waiting != nil && s.Used+*s.Waiting > crowd {
			usedInCrowd += s.Used * float64(r.CPUSampleLength(i))
		}
	}
	return usedInCrowd > float64(*w.CPU)/4
}

// CPUSampleLength returns the time that the sample at this index of CPUTimeline covers.
func (r *Report) CPUSampleLength(i int) Millis {
	until := r.Job.Duration
	if i+1 < len(r.CPUTimeline) {
		until = r.CPUTimeline[i+1].At
	}
	return max(until-r.CPUTimeline[i].At, 0)
}

// LesserFit returns nil unless both are known.
func LesserFit(a, b *int) *int {
	if a == nil || b == nil {
		return nil
	}
	return new(min(*a, *b))
}

// UsefulWorkers returns the most workers that could help. It is nil if that is unknown, as when tests were left to run.
func (r *Report) UsefulWorkers() *int {
	if r.Workers == nil || r.CutShort() != "" {
		return nil
	}
	return r.Workers.Useful
}

// WorkersGap says why a job that seems to have workers has no figures for them.
type WorkersGap string

// MixedWorkers are different programs that set steps side by side. UnseenWorkers ended before they were measured.
const (
	MixedWorkers  WorkersGap = "mixed"
	UnseenWorkers WorkersGap = "unseen"
)
