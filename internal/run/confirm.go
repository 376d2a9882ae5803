package run

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/brood/brood/internal/linux/cgroup"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report"
)

// growth reports how much more memory brood's cgroup, or else the host, holds than before the job.
type growth struct{ anonymous, shared func() uint64 }

func measureGrowth() growth {
	return growth{growthOf(cgroup.AnonymousMemoryOf(ownPID())), growthOf(cgroup.SharedMemoryOf(ownPID()))}
}

// growthOf returns a function that says how much a figure has grown since now. That is 0 if a read fails, so that
// a failure never confirms a level.
func growthOf(read func() (uint64, error)) func() uint64 {
	before, beforeErr := read()
	return func() uint64 {
		now, err := read()
		if beforeErr != nil || err != nil {
			return 0
		}
		return now - min(before, now)
	}
}

// confirm reports whether the kernel's own figures show that a job has reached a level. brood's sums alone must not
// terminate a job, because they can drift.
func (g growth) confirm(ctx context.Context, r *report.Report, level uint64) bool {
	if r == nil {
		return false
	}
	var counted, largest, sum uint64
	if now := r.SampleAt(r.Job.Duration); now != nil && now.SharedBytes != nil {
		counted = *now.SharedBytes
	}
	private := map[process.ID]uint64{}
	for i := range r.Processes {
		p := &r.Processes[i]
		if p.Exit == nil && p.Now != nil && p.Now.PrivateBytes != nil {
			private[process.ID{PID: p.PID, StartTicks: p.StartTicks}] = *p.Now.PrivateBytes
			largest = max(largest, *p.Now.PrivateBytes)
			sum += *p.Now.PrivateBytes
		}
	}
	// The sum counts pages that forks share several times, and the growth includes other processes. So the
	// smaller of the two is taken.
	byCounters := func() bool { return max(largest, min(sum, g.anonymous()))+min(counted, g.shared()) >= level }
	if byCounters() {
		return true
	}
	// PSS is exact, but reading it can take seconds. A job that keeps growing meanwhile shows in the counters.
	byPSS := make(chan bool, 1)
	go func() {
		anonymous, mapped := sumPSS(private)
		byPSS <- anonymous+min(counted, max(g.shared(), mapped)) >= level
	}()
	for {
		select {
		case over := <-byPSS:
			return over || byCounters()
		case <-ctx.Done():
			return false
		case <-time.After(10 * time.Millisecond):
			if byCounters() {
				return true
			}
		}
	}
}

// sumPSS adds up the PSS of the processes. Where that cannot be read, it takes the process's whole private memory.
func sumPSS(private map[process.ID]uint64) (anonymous, shared uint64) {
	rollups := process.ReadRollups(slices.Collect(maps.Keys(private)))
	for id, whole := range private {
		switch rollup := rollups[id]; {
		case rollup.PrivatePSSBytes != nil && rollup.SharedPSSBytes != nil:
			anonymous += *rollup.PrivatePSSBytes
			shared += *rollup.SharedPSSBytes
		case id.MayBeAlive():
			anonymous += whole
		}
	}
	return anonymous, shared
}
