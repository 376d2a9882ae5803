package cpu

import (
	"cmp"
	"time"
)

// Limit is what a job may use, in CPUs.
type Limit struct {
	// CPUs is how many its affinity allows. Quota is 0 if there is none.
	CPUs  int
	Quota float64
}

// Available returns the lesser of the two.
func (l Limit) Available() float64 { return min(float64(l.CPUs), cmp.Or(l.Quota, float64(l.CPUs))) }

// Supply says what a job's CPUs have done over some time. The zero value means that this is unknown.
type Supply struct {
	Limit
	Length time.Duration
	// Known says that Busy and Steal are. They add up the CPUs, and Busy has all that ran on them.
	Known       bool
	Busy, Steal time.Duration
	// Throttled adds up the times for which a quota has kept the job off each CPU.
	Throttled time.Duration
}

// minStealShare leaves out the steal that every virtual machine has.
const minStealShare = 0.1

// WithSteal adds to a slice what the hypervisor has taken from it, which the scheduler counts as neither run nor wait.
func (s *Supply) WithSteal(slice Slice) Slice {
	if s.Steal >= max(scale(s.Busy, minStealShare), minStarved/4) && s.Busy > 0 {
		slice.Wait += scale(slice.Run, float64(s.Steal)/float64(s.Busy))
	}
	return slice
}

// More threads with work than CPUs are often a queue, as in a browser, and would not all have run side by side. Of what
// their parallelism would have gained, only a part then counts. It was fitted to the benchmark time-starved.
const queueFactor, queuedParallelism = 1.15, 0.7

// lost returns the wall time that the waits of one window have cost. The package's comment explains it.
func (s *Supply) lost(w Slice) time.Duration {
	if w.Wait == 0 {
		return 0
	}
	// The threads that polling has missed have shared the CPUs with those that it has seen.
	if w.Unseen > 0 {
		w.Wait = scale(w.Wait, float64(w.Run)/float64(max(w.Run-w.Unseen, w.Run/2, 1)))
	}
	withWork := w.withWork()
	stalled := max(withWork-w.Run, 0)
	if !s.Known {
		return stalled
	}
	part := float64(w.Length()) / float64(s.Length)
	others := max(scale(s.Busy+s.Steal, part)-w.Run, 0)
	throttled := scale(s.Throttled, part)

	cpus := time.Duration(s.CPUs)
	unhindered := max(scale(withWork, float64(w.Run)/float64(w.Demand())), w.Run/cpus)
	slowed := min(withWork-unhindered, others/cpus+throttled)
	if w.Demand() > scale(withWork, queueFactor*float64(s.CPUs)) && slowed > stalled {
		slowed = stalled + scale(slowed-stalled, queuedParallelism)
	}
	return max(min(stalled, others+throttled), slowed)
}
