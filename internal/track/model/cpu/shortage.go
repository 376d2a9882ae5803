package cpu

import (
	"cmp"
	"maps"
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

// blame divides waits among their causes.
type blame [causes]float64

// Shortage finds out why a job waits. It divides each interval's waits among those who had the CPUs meanwhile. The
// zero value is ready to use.
type Shortage struct {
	// These are the sums since the last Supply. rivals is the rest of the job, in CPUs, weighted by lostByMarks.
	interval    Usage
	lostByMarks time.Duration
	rivals      float64

	ofMarks, ofJob blame
	// demandUnder says how much work there was under each limit, since members can have different ones.
	demandUnder map[Limit]time.Duration
	// neighbours is what they have run during the time measured.
	neighbours, measured time.Duration
}

// AddJob adds one window of the whole job.
func (s *Shortage) AddJob(window Slice) { s.interval = s.interval.Plus(window.Usage) }

// AddMark adds one window of a part of the job, such as a test, together with the job's window at that time.
func (s *Shortage) AddMark(window, job Slice, supply *Supply) {
	lost := supply.lost(window)
	s.lostByMarks += lost
	s.rivals += float64(lost) * max(job.rate(job.Run)-window.rate(window.Run), 0)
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
	if s.lostByMarks > 0 {
		s.ofMarks.add(s.lostByMarks, s.rivals/float64(s.lostByMarks)*float64(supply.Length), used, supply)
	}
	if used.Wait > 0 {
		// A waiting thread's rivals are the job's other threads.
		s.ofJob.add(used.Wait, float64(used.Run)*float64(used.Wait)/float64(used.Demand()), used, supply)
	}
	s.interval, s.lostByMarks, s.rivals = Usage{}, 0, 0
}

// add divides a wait. own is how long the job's other threads ran instead.
func (b *blame) add(wait time.Duration, own float64, used Usage, supply Supply) {
	rest := float64(wait)
	if supply.Throttled > 0 {
		// A quota that takes a third of the running time is the limit, whoever else has run.
		byQuota := rest * min(1, 3*float64(supply.Throttled)/float64(supply.Throttled+used.Run))
		b[Quota] += byQuota
		rest -= byQuota
	}
	neighbours, steal := float64(max(supply.Busy-used.Run, 0)), float64(supply.Steal)
	switch all := own + neighbours + steal; {
	case !supply.Known:
		b[NoSupply] += rest
	case all > 0:
		b[Own] += rest * own / all
		b[Neighbours] += rest * neighbours / all
		b[Steal] += rest * steal / all
	}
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
	case job.Pace(wall) == Starved, job.Wait >= max(minStarved, scale(max(wall, job.Demand()), starvedShare)):
		v.Cause = s.ofJob.main()
	}
	return v
}
