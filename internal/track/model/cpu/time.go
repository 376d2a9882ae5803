package cpu

import "time"

// Usage is what some threads have used and waited for, added up.
type Usage struct {
	// Run is the time on a CPU, and Wait the time for which they were ready to run and had none.
	Run, Wait time.Duration
	// Unseen is the part of Run whose waits are missing from Wait.
	Unseen time.Duration
}

// Plus returns the sum.
func (u Usage) Plus(v Usage) Usage { return Usage{u.Run + v.Run, u.Wait + v.Wait, u.Unseen + v.Unseen} }

// Minus returns the difference.
func (u Usage) Minus(v Usage) Usage {
	return Usage{u.Run - v.Run, u.Wait - v.Wait, u.Unseen - v.Unseen}
}

func (u Usage) times(factor float64) Usage {
	return Usage{scale(u.Run, factor), scale(u.Wait, factor), scale(u.Unseen, factor)}
}

func scale(d time.Duration, factor float64) time.Duration { return time.Duration(float64(d) * factor) }

// Demand is the time that the threads would have run, had they never waited.
func (u Usage) Demand() time.Duration { return u.Run + u.Wait }

// IsWork reports whether a demand over some wall time is more than that of an idle program's timers.
func IsWork(demand, wall time.Duration) bool { return demand > wall/20 }

// HasWaits reports whether enough was seen for Wait to mean something. Polling always misses a little.
func (u Usage) HasWaits() bool { return u.Unseen <= max(u.Run/2, 50*time.Millisecond) }

// Time is how a process, or a group of them, has spent its time.
type Time struct {
	Usage
	// Starved is the wall time that the waits have cost.
	Starved time.Duration
}

// Plus returns the sum.
func (t Time) Plus(u Time) Time { return Time{t.Usage.Plus(u.Usage), t.Starved + u.Starved} }

// Minus returns the difference.
func (t Time) Minus(u Time) Time { return Time{t.Usage.Minus(u.Usage), t.Starved - u.Starved} }

// Pace says why something took as long as it did.
type Pace string

// The paces, as reports name them.
const (
	Starved Pace = "starved"
	Busy    Pace = "busy"
	Waiting Pace = "waiting"
)

// A loss counts as starvation from this share of the wall time on, and from this length.
const (
	starvedShare = 0.3
	minStarved   = 100 * time.Millisecond
)

// busyShare is how much of the remaining time must be CPU time.
const busyShare = 0.6

// Pace returns the pace of something that has lasted for this wall time.
func (t Time) Pace(wall time.Duration) Pace {
	switch {
	case t.Starved >= max(minStarved, scale(wall, starvedShare)):
		return Starved
	case t.Run >= scale(wall-t.Starved, busyShare):
		return Busy
	}
	return Waiting
}
