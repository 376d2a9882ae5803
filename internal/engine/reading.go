package engine

import (
	"cmp"
	"context"
	"maps"
	"math/bits"
	"slices"
	"time"

	"github.com/brood/brood/internal/event"
	"github.com/brood/brood/procfs"
)

// Reading is a running process as /proc shows it. Nil is unknown.
type Reading struct {
	RSS, Private *uint64
	// OwnPrivate and OwnShared divide each page among the processes that map it.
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

// ownPartsWait bounds the reading of PSS, which a process that is stuck can hold up.
const ownPartsWait = 2 * time.Second

// readOwnParts adds PSS to the readings, as far as it comes in time.
func (s *Snapshot) readOwnParts() {
	type part struct {
		id event.ID
		procfs.Rollup
	}
	ids := slices.Collect(maps.Keys(s.Readings))
	parts := make(chan part, len(ids))
	ctx, cancel := context.WithTimeout(context.Background(), ownPartsWait)
	defer cancel()
	go func() {
		for i := 0; i < len(ids) && ctx.Err() == nil; i++ {
			rollup, _ := readRollup(ids[i]) // After an error its figures are unknown.
			parts <- part{ids[i], rollup}
		}
	}()
	for range ids {
		select {
		case p := <-parts:
			reading := s.Readings[p.id]
			reading.OwnPrivate, reading.OwnShared = p.PrivatePSSBytes, p.SharedPSSBytes
			s.Readings[p.id] = reading
		case <-ctx.Done():
			return
		}
	}
}
