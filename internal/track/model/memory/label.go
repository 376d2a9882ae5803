package memory

import "maps"

// LabelSlots is how many labels a timeline shows separately.
const LabelSlots = 8

const (
	// minLabelBytes keeps small helper programs out of the slots.
	minLabelBytes = 2 << 20
	// maxIdleLabels is how many labels may be added before those with no process are purged.
	maxIdleLabels = 1024
	noSlot        = -1
)

// labels sums the private memory of the processes that have no role, by the label
// of their program. The labels with the highest peaks get a slot in the timeline.
type labels struct {
	sums  map[string]*labelSum
	slots [LabelSlots]*labelSum
	// now has the current sum of each slot.
	now [LabelSlots]uint64
	// threshold is a lower bound on what a label needs to take a slot. It saves searching the slots at every change.
	threshold uint64
	// purgeAt is the size of sums at which the idle labels are removed.
	purgeAt int
}

type labelSum struct {
	name          string
	private, peak uint64
	// entries counts those that have this label.
	entries int
	slot    int
}

// Labels returns the label of each position in [Sample].ByLabel. An unused position has an empty one.
func (h *History) Labels() (names [LabelSlots]string) {
	for slot, sum := range h.labels.slots {
		if sum != nil {
			names[slot] = sum.name
		}
	}
	return names
}

// acquire returns the sum of a label, for one more entry.
func (l *labels) acquire(name string) *labelSum {
	sum := l.sums[name]
	if sum == nil {
		if l.sums == nil {
			l.sums = map[string]*labelSum{}
		}
		if len(l.sums) >= l.purgeAt {
			maps.DeleteFunc(l.sums, func(_ string, s *labelSum) bool { return s.entries == 0 && s.slot == noSlot })
			l.purgeAt = len(l.sums) + maxIdleLabels
		}
		sum = &labelSum{name: name, slot: noSlot}
		l.sums[name] = sum
	}
	sum.entries++
	return sum
}

func (l *labels) update(sum *labelSum, before, after uint64, past *timeline) {
	sum.private += after - before
	sum.peak = max(sum.peak, sum.private)
	if sum.slot == noSlot && sum.private > max(l.threshold, minLabelBytes) && sum.name != "" {
		l.tryToAssignSlot(sum, past)
	}
	if sum.slot != noSlot {
		l.now[sum.slot] = sum.private
	}
}

// tryToAssignSlot gives a label a free slot, or the slot with the lowest peak. The label
// that is replaced loses its past samples, so the new one must be larger by half.
func (l *labels) tryToAssignSlot(sum *labelSum, past *timeline) {
	smallest := l.slots[0]
	for slot, other := range l.slots {
		if other == nil {
			l.slots[slot], sum.slot = sum, slot
			return
		}
		if other.peak < smallest.peak {
			smallest = other
		}
	}
	l.threshold = smallest.peak + smallest.peak/2
	if sum.private > l.threshold {
		slot := smallest.slot
		past.clearLabel(slot)
		smallest.slot = noSlot
		l.slots[slot], sum.slot = sum, slot
	}
}
