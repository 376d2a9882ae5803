package memory

import "github.com/brood/brood/internal/track/event"

// Range is where the true peak of a ledger's Memory lies.
type Range struct {
	// Lower and Upper hold if the charges are followed and no event was lost.
	Lower, Upper uint64
	// Proven is a lower end that rests on no running sum: the most that a sample has shown, or one space has had.
	Proven uint64
	Doubts Doubts
}

// Doubts divides the width of a [Range] by its causes.
type Doubts struct {
	// Steps is the changes that were too small for an event.
	Steps uint64
	// Copies is inherited pages that may or may not have been copied.
	Copies uint64
	// Ending is the memory of ended spaces that the kernel had not freed yet.
	Ending uint64
	// Lazy is pages that were given back with MADV_FREE.
	Lazy uint64
	// StrayLazy is pages that somebody on the host has given back that way.
	StrayLazy uint64
	// MixedFiles is pages that were freed from files which both members and others have added to.
	MixedFiles uint64
	// Unnamed is pages that were added to files which are not followed.
	Unnamed uint64
	// Corrected is what samples and sweeps have found the sums to be off by.
	Corrected uint64
	// Joined is what groups had held and freed again before they joined the ledger.
	Joined uint64
}

// margins are the running sums of how far a ledger's Memory can be from the truth.
type margins struct {
	// steps counts in both directions.
	steps uint64
	// By these it can be too high.
	lazy, strayLazy, excessCopies, endingInherited, mapped uint64
	// By these it can be too low.
	missingCopies, endingCounted, mixedFiles, unnamed uint64
	// copies is all that rests on the sum of past charges.
	copies uint64
}

// bounds is the peak of each end of the range.
type bounds struct {
	// lower is from the running sums, and largest is the most that one space has had.
	lower, largest peakAt
	sampled, upper uint64
	doubts         Doubts
}

// peakAt is the highest value of a figure, and the last time that it rose.
type peakAt struct {
	bytes uint64
	at    event.Time
}

func (p *peakAt) raise(bytes uint64, at event.Time) {
	if bytes > p.bytes {
		*p = peakAt{bytes, at}
	}
}

// lowerIfSince lowers a peak that may have been set after a time, and reports whether it has.
func (p *peakAt) lowerIfSince(bytes uint64, since event.Time) bool {
	if p.at >= since {
		p.bytes = subtract(p.bytes, bytes)
	}
	return p.at >= since
}

func subtract(a, b uint64) uint64 { return a - min(a, b) }

// lowerNow returns the lower end of what the members hold now. Mapped shared memory is not in it, as others may have
// added that.
func (l *Ledger) lowerNow() uint64 {
	m := &l.margins
	private := subtract(l.now.Private, m.steps+m.lazy+m.strayLazy+m.excessCopies+m.endingInherited)
	return private + l.InFiles()
}

// ProvenByCounters returns what the members hold now by their own counters and files. It leaves out all copies, and so
// cannot have drifted. It holds only if the charges are followed.
func (l *Ledger) ProvenByCounters() uint64 { return subtract(l.lowerNow(), l.margins.copies) }

// Range returns the range of the peak so far.
func (l *Ledger) Range() Range {
	b := &l.bounds
	return Range{Lower: b.lower.bytes, Upper: b.upper, Proven: max(b.sampled, b.largest.bytes), Doubts: b.doubts}
}

// RestartRange forgets the moments before now. It is for a ledger whose first sample has just removed the doubt
// about spaces that are older than it.
func (l *Ledger) RestartRange(at event.Time) {
	l.bounds = bounds{sampled: l.bounds.sampled}
	l.updateBounds(at)
}

func (l *Ledger) updateBounds(at event.Time) {
	m, b := &l.margins, &l.bounds
	b.lower.raise(l.lowerNow(), at)
	upper := l.now.Memory + m.steps + m.missingCopies + m.endingCounted + m.mixedFiles + m.unnamed
	if upper <= b.upper {
		return
	}
	// The range of the peak is no wider than that of this moment, so these causes explain all of it.
	b.upper = upper
	b.doubts = Doubts{
		Steps: 2 * m.steps, Copies: m.excessCopies + m.missingCopies, Ending: m.endingInherited + m.endingCounted,
		Lazy: m.lazy, StrayLazy: m.strayLazy, MixedFiles: m.mixedFiles, Unnamed: m.unnamed + m.mapped,
	}
}

// DoubtStrayLazyFrees records that the members may have given back so much with MADV_FREE since a time, although no
// event has said so. The next sample shows whether they have.
func (l *Ledger) DoubtStrayLazyFrees(bytes uint64, since event.Time) {
	l.margins.strayLazy += bytes
	l.doubtLazyFrees(bytes, since, &l.bounds.doubts.StrayLazy)
}

// doubtLazyFrees records that so much of the sum has been freed lazily, at an unknown time after since.
func (l *Ledger) doubtLazyFrees(bytes uint64, since event.Time, cause *uint64) {
	l.bounds.largest.lowerIfSince(bytes, since)
	if l.bounds.lower.lowerIfSince(bytes, since) {
		*cause += bytes
	}
}

// doubtLowerEnd records that the sum has been too high by this much, from an unknown time after since.
func (l *Ledger) doubtLowerEnd(bytes uint64, since event.Time) {
	if l.bounds.lower.lowerIfSince(bytes, since) {
		l.bounds.doubts.Corrected += bytes
	}
}

// doubtUpperEnd records that the sum has been too low by this much, from an unknown time on.
func (l *Ledger) doubtUpperEnd(bytes uint64) {
	l.bounds.upper += bytes
	l.bounds.doubts.Corrected += bytes
}
