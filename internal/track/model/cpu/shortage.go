package cpu

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"
)

// Cause is why a job has waited for a CPU.
type Cause int

const (
	NotShort   Cause = iota // it has not waited much
	Own                     // its other threads had the CPUs
	Neighbours              // other processes had them
	Quota                   // its cgroup had used up its quota
	Steal                   // the hypervisor had taken them
	NoSupply                // what the CPUs did is unknown

	causes
)

// loss is lost time, and by what factor it has slowed the work down.
type loss struct {
	lost time.Duration
	// logSlowdown is weighted by lost.
	logSlowdown float64
}

// maxSlowdown stands for work that has not moved at all.
const maxSlowdown = 100

// add takes what was lost, and how long the work would have taken without that.
func (l *loss) add(lost, unhindered time.Duration) {
	l.lost += lost
	l.logSlowdown += float64(lost) * math.Log(min(1+float64(lost)/float64(max(unhindered, 1)), maxSlowdown))
}

// blame divides lost time among its causes.
type blame [causes]float64

// Shortage finds out why a job waits. Its own work is to blame for the slowdown that would remain if it had the CPU
// time that others have taken. The zero value is ready to use.
type Shortage struct {
	// These are the sums since the last Supply.
	interval           Usage
	jobLoss, marksLoss loss

	// ofMarks and ofJob divide the wall time that they have lost, and ofThreads all the waits.
	ofMarks, ofJob, ofThreads blame
	// demandUnder says how much work there was under each limit, since members can have different ones.
	demandUnder map[Limit]time.Duration
	// neighbours is what they have run during the time measured.
	neighbours, measured time.Duration
}

// AddJob adds one window of the whole job.
func (s *Shortage) AddJob(window Slice, supply *Supply) {
	s.interval = s.interval.Plus(window.Usage)
	lost := supply.lost(window)
	s.jobLoss.add(lost, window.withWork()-lost)
}

// AddMark adds one window of a part of the job, such as a test.
func (s *Shortage) AddMark(window Slice, supply *Supply) {
	lost := supply.lost(window)
	s.marksLoss.add(lost, window.withWork()-lost)
}

// Demand returns the job's demand since the last Supply.
func (s *Shortage) Demand() time.Duration { return s.interval.Demand() }

// AddSupply ends an interval.
func (s *Shortage) AddSupply(supply Supply) {
	used := s.interval
	if supply.CPUs > 0 {
		if s.demandUnder == nil {
			s.demandUnder = map[Limit]time.Duration{}
		}
		s.demandUnder[supply.Limit] += used.Demand()
	}
	if supply.Known {
		s.neighbours += supply.Busy - used.Run
		s.measured += supply.Length
	}
	var threadsLoss loss
	threadsLoss.add(used.Wait, used.Run)
	s.ofThreads.add(threadsLoss, used.Run, supply)
	s.ofMarks.add(s.marksLoss, used.Run, supply)
	s.ofJob.add(s.jobLoss, used.Run, supply)
	s.interval, s.jobLoss, s.marksLoss = Usage{}, loss{}, loss{}
}

// add divides the loss of an interval in which the job has run for so long.
func (b *blame) add(l loss, run time.Duration, supply Supply) {
	if l.logSlowdown == 0 {
		return
	}
	rest := float64(l.lost)
	if supply.Throttled > 0 {
		// A quota that takes a third of the running time is the limit, whoever else has run.
		byQuota := rest * min(1, 3*float64(supply.Throttled)/float64(supply.Throttled+run))
		b[Quota] += byQuota
		rest -= byQuota
	}
	if !supply.Known {
		b[NoSupply] += rest
		return
	}
	// Slowdowns multiply, so their logarithms give the shares.
	neighbours, steal := float64(max(supply.Busy-run, 0)), float64(supply.Steal)
	taken := max(neighbours+steal, 1)
	byOthers := rest * min(1, math.Log1p(taken/float64(max(run, 1)))/(l.logSlowdown/float64(l.lost)))
	b[Neighbours] += byOthers * neighbours / taken
	b[Steal] += byOthers * steal / taken
	b[Own] += rest - byOthers
}

func (b *blame) main() Cause {
	most := slices.Max(b[:])
	if most == 0 {
		return NoSupply
	}
	return Cause(slices.Index(b[:], most))
}

// Verdict is what a [Shortage] has found.
type Verdict struct {
	// Limit is the one under which most of the work was done. It is zero if it is unknown.
	Limit
	// Neighbours is their average use of the job's CPUs, or nil.
	Neighbours *float64
	Cause      Cause
}

// Verdict takes the job's time and wall time, and whether any of its marks was starved. If so, it explains what
// those have lost.
func (s *Shortage) Verdict(job Time, wall time.Duration, hasStarvedMarks bool) (v Verdict) {
	if len(s.demandUnder) > 0 {
		v.Limit = slices.MaxFunc(slices.Collect(maps.Keys(s.demandUnder)), func(a, b Limit) int {
			return cmp.Or(cmp.Compare(s.demandUnder[a], s.demandUnder[b]), cmp.Compare(a.Available(), b.Available()))
		})
	}
	if job.Run > scale(wall, 1.1*v.Quota)+2*minStarved {
		v.Quota = 0 // It is the quota of only a part of the job, such as one of its containers.
	}
	if s.measured >= minStarved { // The kernel gives these times in steps of 10 ms.
		v.Neighbours = new(float64(max(s.neighbours, 0)) / float64(s.measured))
	}
	switch {
	case hasStarvedMarks:
		v.Cause = s.ofMarks.main()
	case job.Pace(wall) == Starved:
		v.Cause = s.ofJob.main()
	case job.Wait >= max(minStarved, scale(max(wall, job.Demand()), starvedShare)):
		v.Cause = s.ofThreads.main()
	}
	return v
}
