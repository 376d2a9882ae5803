package engine

import (
	"cmp"
	"math/bits"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/track/event"
)

// Reading is a running process as /proc shows it. Sizes are in bytes, and nil means unknown.
type Reading struct {
	RSS, Private *uint64
	// PrivatePSS and SharedPSS divide each page among the processes that map it. They are slow to read, and so
	// are set only in the snapshot of a closed job.
	PrivatePSS, SharedPSS *uint64
}

// raisePeak raises a peak to the reading, since the last event can be a step behind.
func (r Reading) raisePeak(peak *event.Usage) {
	if r.RSS != nil && r.Private != nil {
		*peak = event.Usage{RSS: max(peak.RSS, *r.RSS), Private: max(peak.Private, *r.Private)}
	}
}

// SumMemory adds up the current memory of these processes, using PSS where that was read. A process that has ended adds
// nothing. A sum is nil if no process could be read, or if it overflows.
func (s *Snapshot) SumMemory(ids []event.ID) (rss, private, shared *uint64) {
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
		sum(func(r Reading) *uint64 { return cmp.Or(r.PrivatePSS, r.Private) }),
		sum(func(r Reading) *uint64 { return r.SharedPSS })
}

// addPSS adds PSS to the readings.
func (s *Snapshot) addPSS() {
	var ids []process.ID
	for id := range s.Readings {
		ids = append(ids, process.IDFromEvent(id))
	}
	rollups := process.ReadRollups(ids)
	for id, reading := range s.Readings {
		rollup := rollups[process.IDFromEvent(id)]
		reading.PrivatePSS = rollup.PrivatePSSBytes
		reading.SharedPSS = rollup.SharedPSSBytes
		s.Readings[id] = reading
	}
}
