package memory

import (
	"cmp"
	"slices"

	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/track/event"
)

// History adds a timeline to a [Ledger], and records who held the memory at its
// peaks. The zero value is ready to use.
//
// New peaks are far too frequent to copy every entry at each one. Instead the
// peaks are numbered, and an entry saves its amount at its first change after one.
type History struct {
	// Processes is the number of live members. The caller maintains it, and each [Sample] copies it.
	Processes int

	timeline           timeline
	byRole             [browser.Roles]uint64
	labels             labels
	peaks              [peakKinds]peakRecord
	sharedAtMemoryPeak uint64
}

// PeakKind selects one of the peaks whose holders a [History] records.
type PeakKind int

// The peaks of [Sums].Private and of [Sums].Memory.
const (
	PrivatePeak PeakKind = iota
	MemoryPeak
	peakKinds
)

// Holder is the private memory that was attributed to one process at a peak.
type Holder struct {
	Process event.ID
	Private uint64
}

// peakRecord describes the latest peak of one kind.
type peakRecord struct {
	number uint64
	// removed has the entries that were in the ledger at the peak, and have left it since.
	removed []Holder
	// forgotten says that a correction has gone back to an earlier peak, whose holders are no longer known.
	forgotten bool
}

// savedAmount is what an entry counted at the peak with the given number.
type savedAmount struct{ counted, peakNumber uint64 }

// Timeline returns at most 1,024 samples, oldest first. They include both peaks.
func (h *History) Timeline() []Sample { return h.timeline.samples() }

// SharedAtMemoryPeak returns how much of the peak of Memory was shared memory.
func (h *History) SharedAtMemoryPeak() uint64 { return h.sharedAtMemoryPeak }

// Holders returns who held private memory at a peak, the largest first. The ledger must
// have a History. It has no list of its spaces, so the caller passes them.
func (l *Ledger) Holders(kind PeakKind, spaces []*Space) []Holder {
	peak := &l.History.peaks[kind]
	if peak.forgotten {
		return nil
	}
	held := map[event.ID]uint64{}
	for _, holder := range peak.removed {
		held[holder.Process] += holder.Private
	}
	seen := map[*Space]bool{}
	for _, s := range spaces {
		switch e := s.entryIn(l); {
		case e == nil || seen[s]:
		case e.saved[kind].peakNumber == peak.number:
			held[e.holder] += e.saved[kind].counted
		default:
			held[e.holder] += e.counted() // It has not changed since the peak.
		}
		seen[s] = true
	}
	var holders []Holder
	for id, private := range held {
		if private > 0 {
			holders = append(holders, Holder{id, private})
		}
	}
	slices.SortFunc(holders, func(a, b Holder) int {
		return cmp.Or(cmp.Compare(b.Private, a.Private), a.Process.Compare(b.Process))
	})
	return holders
}

// record adds the sums to the timeline. It must be called before the peak includes them.
func (h *History) record(at event.Time, now *Sums, peak *Peak) {
	// This runs for every event, and a Sample is large, so it is written in place.
	b, isNew := h.timeline.bucketAt(at)
	sample := &b.last
	sample.At = at
	sample.Processes = h.Processes
	sample.RSS, sample.Private, sample.Shared = now.RSS, now.Private, now.Shared
	sample.ByRole, sample.ByLabel = h.byRole, h.labels.now
	if isNew || sample.memory() > b.highest.memory() {
		b.highest = *sample
	}
	if now.Private > peak.Private {
		h.peaks[PrivatePeak].next()
		h.timeline.privatePeak = *sample
	}
	if now.Memory > peak.Memory {
		h.peaks[MemoryPeak].next()
		h.sharedAtMemoryPeak = now.Shared
	}
}

func (p *peakRecord) next() {
	p.number++
	p.removed = p.removed[:0]
	p.forgotten = false
}

// forgetHolders records that the peaks have gone back from before to an earlier state.
func (h *History) forgetHolders(before, earlier Peak) {
	if earlier.Private != before.Private {
		h.peaks[PrivatePeak].forgotten = true
	}
	if earlier.Memory != before.Memory {
		h.peaks[MemoryPeak].forgotten = true
		h.sharedAtMemoryPeak = earlier.Memory - min(earlier.Private, earlier.Memory)
	}
}

// saveAtPeaks keeps what an entry counts before it changes, if this is its first change since a peak.
func (h *History) saveAtPeaks(e *entry, counted uint64) {
	for kind := range peakKinds {
		if number := h.peaks[kind].number; e.saved[kind].peakNumber != number {
			e.saved[kind] = savedAmount{counted, number}
		}
	}
}

// updateBreakdown changes an entry's part of the sum of its role and, if it has no role, of its label.
func (h *History) updateBreakdown(e *entry, before, after uint64) {
	e.ledger.replaceTerm(&h.byRole[e.role], before, after)
	if e.role == browser.NoRole {
		h.labels.update(e.label, before, after, &h.timeline)
	}
}

// recordRemoval keeps what an entry held at the peaks. The entry has just been set to zero, so it has saved that.
func (h *History) recordRemoval(e *entry) {
	e.label.entries--
	for kind, saved := range e.saved {
		if saved.counted > 0 {
			h.peaks[kind].removed = append(h.peaks[kind].removed, Holder{e.holder, saved.counted})
		}
	}
}
