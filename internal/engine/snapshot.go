package engine

import (
	"math/bits"
	"time"

	"github.com/brood/brood/internal/event"
	"github.com/brood/brood/internal/model"
	"github.com/brood/brood/internal/proc"
)

// Snapshot is a job in the model, with what /proc adds to it.
type Snapshot struct {
	model.Snapshot
	Source Source
	// Interval is the time between polls under Procfs.
	Interval  time.Duration
	StartedAt time.Time
	// Readings holds the running members that could be read.
	Readings map[event.ID]Reading
	Zombies  []Zombie
}

// Reading is a running process as /proc shows it. Nil is unknown.
type Reading struct {
	RSS, Private *uint64
	CPU          time.Duration
}

// raise lifts a peak to the reading, as the last event can be a step behind.
func (r Reading) raise(peak *event.Usage) {
	if r.RSS != nil && r.Private != nil {
		*peak = event.Usage{RSS: max(peak.RSS, *r.RSS), Private: max(peak.Private, *r.Private)}
	}
}

// Held adds up what processes hold now. One that has ended meanwhile adds
// nothing, and a sum is unknown if none could be read or it overflows.
func (s *Snapshot) Held(ids []event.ID) (rss, private *uint64) {
	sum := func(figure func(Reading) *uint64) *uint64 {
		var total, carry uint64
		known := false
		for _, id := range ids {
			if bytes := figure(s.Readings[id]); bytes != nil && carry == 0 {
				total, carry = bits.Add64(total, *bytes, 0)
				known = true
			}
		}
		if !known || carry != 0 {
			return nil
		}
		return &total
	}
	return sum(func(r Reading) *uint64 { return r.RSS }), sum(func(r Reading) *uint64 { return r.Private })
}

func (j *Job) snapshot(take func() model.Snapshot) (*Snapshot, error) {
	e := j.engine
	s := &Snapshot{Source: e.opts.Source, StartedAt: j.startedAt, Readings: map[event.ID]Reading{}}
	if s.Source == Procfs {
		s.Interval = e.opts.Latency
	}
	e.proveDrivers()
	err := j.doOpen(func() {
		e.verify(j.job)
		s.Snapshot = take()
	})
	if err != nil {
		return nil, err
	}
	for i := range s.Processes {
		if p := &s.Processes[i]; !p.Ended {
			if stat, status, err := proc.Inspect(proc.IDOf(p.ID).Member()); err == nil {
				reading := Reading{RSS: status.RSSBytes, Private: status.PrivateBytes, CPU: proc.FromTicks(stat.CPUTicks)}
				s.Readings[p.ID] = reading
				reading.raise(&p.Peak)
			}
		}
	}
	s.CoverMembers()
	if !s.Open {
		s.Zombies = e.zombiesOf(s)
	}
	return s, nil
}
