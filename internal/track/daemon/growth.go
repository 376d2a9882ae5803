package daemon

import (
	"math"
	"math/bits"
	"os"

	"github.com/brood/brood/internal/linux/host"
)

// Growth has two bounds, and the lesser one holds.
//
// The first is the peak of RSS, less the RSS at the start. It is close if the peak was set during the job. But the
// peak may be much older, and only a write to clear_refs could reset it.
//
// The second is the page faults since the start, because a process gets each new page through one. It is zero for an
// idle process, and it is all that is left of a child that has ended. It is loose where memory is freed and reused.

// What a daemon writes to a file in tmpfs shows in neither. That is at most what it has written to anything but a
// disk, and at most the rise of the host's shared memory.

// sharedOnHost returns the host's shared memory, or 0 if that is unknown.
func sharedOnHost() uint64 {
	bytes, _ := host.Proc("/proc").Meminfo("Shmem")
	return bytes
}

func (t tree) written() (bytes uint64) {
	for _, r := range t {
		bytes = plus(bytes, r.written)
	}
	return bytes
}

// hugeFaults returns the host's count of the page faults that were given a huge page. Without such pages it is 0.
func hugeFaults() uint64 {
	count, _ := host.Proc("/proc").VMStat("thp_fault_alloc")
	return count
}

// faultBound converts page faults to the most bytes that they can have added.
type faultBound struct {
	// huge is how many faults on the host have been given a huge page since the start.
	huge uint64
}

func (b faultBound) bytes(faults uint64) uint64 {
	page := uint64(os.Getpagesize())
	hugePage := page * (page / 8) // It replaces a page table, whose entries have 8 bytes.
	huge := min(faults, b.huge)
	return plus(times(faults-huge, page), times(huge, hugePage))
}

// growth returns the most that a daemon's tree can have grown at any time between two readings, or nil if nothing
// bounds that. A process that before lacks is counted from nothing.
func (b faultBound) growth(before, now tree) *uint64 {
	var total, reaped, reapedEarlier uint64
	for id, r := range now {
		earlier := before[id]
		if earlier == nil {
			earlier = &reading{}
		}
		// A fork makes the parent's pages read-only, so a process that took no fault has started no child.
		if r.hidesChildren && r.Faults > earlier.Faults {
			return nil
		}
		total = plus(total, b.growthOfProcess(earlier, r))
		reaped = plus(reaped, minus(r.ReapedFaults, earlier.ReapedFaults))
	}
	for id, r := range before {
		if now[id] == nil {
			reapedEarlier = plus(reapedEarlier, plus(r.Faults, r.ReapedFaults))
		}
	}
	if len(now) == 0 || reaped < reapedEarlier {
		return nil // A process has left the tree, and has taken its counts with it.
	}
	if total = plus(total, b.bytes(reaped-reapedEarlier)); total == math.MaxUint64 {
		return nil
	}
	return &total
}

func (b faultBound) growthOfProcess(before, now *reading) uint64 {
	bound := b.bytes(minus(now.Faults, before.Faults))
	// An exec starts a new peak.
	if now.PeakRSSBytes == nil || *now.PeakRSSBytes < orZero(before.PeakRSSBytes) {
		return bound
	}
	rise := *now.PeakRSSBytes
	if !before.sharesPages && !now.sharesPages {
		rise = minus(rise, orZero(before.RSSBytes))
	}
	// Pages that went to swap, or that took the place of a file's pages, did not raise the RSS.
	return min(bound, max(rise, minus(orZero(now.PrivateBytes), orZero(before.PrivateBytes))))
}

// orZero is for sizes at the start, where zero gives the widest bound, and for one that can only widen it.
func orZero(bytes *uint64) uint64 {
	if bytes == nil {
		return 0
	}
	return *bytes
}

// plus, minus and times saturate.

func plus(a, b uint64) uint64 { return a + min(b, math.MaxUint64-a) }

func minus(a, b uint64) uint64 { return a - min(a, b) }

func times(a, b uint64) uint64 {
	if high, low := bits.Mul64(a, b); high == 0 {
		return low
	}
	return math.MaxUint64
}
