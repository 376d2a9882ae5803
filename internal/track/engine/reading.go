package engine

import (
	"cmp"
	"math/bits"
	"time"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/track/event"
)

// Reading is a running process as /proc shows it. Nil is unknown.
type Reading struct {
	RSS, Private *uint64
	// OwnPrivate and OwnShared divide each page among the processes that map it.
	// They are slow to read, and known only once the job is closed.
	OwnPrivate, OwnShared *uint64
	CPU                   time.Duration
}

// raise lifts a peak to the reading, as the last event can be a step behind.
func (r Reading) raise(peak *event.Usage) {
	if r.RSS != nil && r.Private != nil {
		*peak = event.Usage{RSS: max(peak.RSS, *r.RSS), Private: max(peak.Private, *r.Private)}
	}
}

// Held adds up what processes hold now. One that has ended meanwhile adds
// nothing, and a sum is unknown if none could be read or it overflows.
func (s *Snapshot) Held(ids []event.ID) (rss, private, shared *uint64) {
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
	return sum(func(r Reading) *uint64 { return r.RSS }),
		sum(func(r Reading) *uint64 { return cmp.Or(r.OwnPrivate, r.Private) }),
		sum(func(r Reading) *uint64 { return r.OwnShared })
}

// readOwnParts adds PSS to the readings.
func (s *Snapshot) readOwnParts() {
	var ids []process.ID
	for id := range s.Readings {
		ids = append(ids, process.IDOf(id))
	}
	rollups := process.ReadRollups(ids)
	for id, reading := range s.Readings {
		rollup := rollups[process.IDOf(id)]
		reading.OwnPrivate, reading.OwnShared = rollup.PrivatePSSBytes, rollup.SharedPSSBytes
		s.Readings[id] = reading
	}
}
