package memory

import "github.com/brood/brood/internal/track/event"

// audit is the state of a ledger after its last sample of PSS. No later sample changes the peak up to then.
type audit struct {
	peak   Peak
	copies uint64
	at     event.Time
}

// Need says how much a ledger needs a sample of PSS.
type Need int

const (
	// NoNeed means that the sum is not at its peak, so a sample would say little about that.
	NoNeed Need = iota
	// Routine means that it is at its peak.
	Routine
	// Urgent means that it may be at a new peak, much of which only a sample can confirm.
	Urgent
)

// NeedForSample says how much the ledger needs a sample. isCounted says that events show all its memory, and that
// none was lost. Otherwise only a sample can prove a new peak.
func (l *Ledger) NeedForSample(isCounted bool) Need {
	m, now, audited := &l.margins, l.now.Memory, l.audited.peak.Memory
	isNewPeak := now > audited+audited/100
	worthChecking := max(now/100, 4<<20)
	isDoubtful := m.lazy+m.strayLazy+m.excessCopies+m.missingCopies > worthChecking
	hasNewCopies := subtract(m.copies, l.audited.copies) > max(now/8, 16<<20)
	switch {
	case !isCounted && (isNewPeak || m.missingCopies > worthChecking):
		return Urgent
	case now == 0 || !l.isNearPeak(now):
		return NoNeed
	case isNewPeak && (isDoubtful || hasNewCopies):
		return Urgent
	}
	return Routine
}

func (l *Ledger) isNearPeak(memory uint64) bool { return memory >= l.peak.Memory-l.peak.Memory/50 }

// correctPeak applies to the peak what a sample has just done to the sum. It is not known since when the sum was
// off, so the range widens. The best figure falls only if the sum was at its peak.
func (l *Ledger) correctPeak(privateBefore uint64, at event.Time) {
	if l.now.Private >= privateBefore {
		l.doubtUpperEnd(l.now.Private - privateBefore)
		return
	}
	l.doubtLowerEnd(privateBefore-l.now.Private, l.audited.at)
	if !l.isNearPeak(privateBefore + l.now.Shared) {
		return
	}
	before, audited := l.peak, &l.audited.peak
	l.peak.Memory, l.peak.MemoryAt = audited.Memory, audited.MemoryAt
	l.peak.Private, l.peak.At = audited.Private, audited.At
	if h := l.History; h != nil {
		h.forgetHolders(before, l.peak)
		l.UpdatePeaks(at)
		h.timeline.limit(l.peak.Private, l.peak.Memory)
	}
}
