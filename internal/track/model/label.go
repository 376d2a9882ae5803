package model

import "maps"

// LabelSlots is how many labels a job's timeline tells apart.
const LabelSlots = 8

const (
	// leastLabelBytes keeps a job's small helpers out of the slots.
	leastLabelBytes = 2 << 20
	// maxIdleLabels bounds the labels that are remembered with no process.
	maxIdleLabels = 1024
)

// labels sums the private memory of a job's processes that have no role, by what
// they are called. The labels with the highest peaks have a slot in the timeline.
type labels struct {
	sums  map[string]*labelSum
	slots [LabelSlots]*labelSum
	now   [LabelSlots]uint64
	// bar is no more than a label needs for a slot, and purgeAt the size of sums at which to tidy it.
	bar     uint64
	purgeAt int
}

type labelSum struct {
	name          string
	private, peak uint64
	shares        int
	// slot is -1 for none.
	slot int
}

// enter returns the sum for one more share.
func (l *labels) enter(name string) *labelSum {
	sum := l.sums[name]
	if sum == nil {
		if l.sums == nil {
			l.sums = map[string]*labelSum{}
		}
		if len(l.sums) >= l.purgeAt {
			maps.DeleteFunc(l.sums, func(_ string, s *labelSum) bool { return s.shares == 0 && s.slot < 0 })
			l.purgeAt = len(l.sums) + maxIdleLabels
		}
		sum = &labelSum{name: name, slot: -1}
		l.sums[name] = sum
	}
	sum.shares++
	return sum
}

func (l *labels) move(sum *labelSum, before, after uint64, past *timeline) {
	sum.private += after - before
	sum.peak = max(sum.peak, sum.private)
	if sum.slot < 0 && sum.private > max(l.bar, leastLabelBytes) && sum.name != "" {
		l.offerSlot(sum, past)
	}
	if sum.slot >= 0 {
		l.now[sum.slot] = sum.private
	}
}

// offerSlot gives a free slot, or that of the lightest label. A label loses its
// past with its slot, so it keeps that against one that is only a little heavier.
func (l *labels) offerSlot(sum *labelSum, past *timeline) {
	lightest := l.slots[0]
	for slot, holder := range l.slots {
		if holder == nil {
			l.slots[slot], sum.slot = sum, slot
			return
		}
		if holder.peak < lightest.peak {
			lightest = holder
		}
	}
	if l.bar = lightest.peak + lightest.peak/2; sum.private > l.bar {
		past.forgetLabel(lightest.slot)
		l.slots[lightest.slot] = sum
		sum.slot, lightest.slot = lightest.slot, -1
	}
}

func (l *labels) names() (names [LabelSlots]string) {
	for slot, holder := range l.slots {
		if holder != nil {
			names[slot] = holder.name
		}
	}
	return names
}
