package memory

import "github.com/brood/brood/internal/track/event"

// Range is where the true peak of a ledger's Memory lies.
type Range struct {
	// Lower and Upper hold if the charges are followed and no event was lost.
	Lower, Upper uint64
	// Proven is a lower end that holds in any case.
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
	lazy, excessCopies, endingInherited, mapped uint64
	// By these it can be too low.
	missingCopies, endingCounted, mixedFiles, unnamed uint64
	// copies is all that rests on the sum of past charges.
	copies uint64
}

// bounds is the peak of each end of the range.
type bounds struct {
	Range
	lowerAt event.Time
}

func subtract(a, b uint64) uint64 { return a - min(a, b) }

// lowerNow returns what the members certainly hold now, if their mapped shared memory has just been sampled.
func (l *Ledger) lowerNow() uint64 {
	m := &l.margins
	return subtract(l.now.Memory, m.steps+m.lazy+m.excessCopies+m.endingInherited)
}

// Floor returns what the members hold now by their own counters and files. It leaves out all copies, and so cannot
// have drifted. It holds only if the charges are followed.
func (l *Ledger) Floor() uint64 { return subtract(l.lowerNow(), l.margins.copies+l.margins.mapped) }

// Range returns the range of the peak so far.
func (l *Ledger) Range() Range { return l.bounds.Range }

// RestartRange forgets the moments before now. It is for a ledger whose first sample has just removed the doubt
// about spaces that are older than it.
func (l *Ledger) RestartRange(at event.Time) {
	l.bounds = bounds{Range: Range{Proven: l.bounds.Proven}}
	l.updateBounds(at)
}

func (l *Ledger) updateBounds(at event.Time) {
	m, b := &l.margins, &l.bounds
	if lower := subtract(l.lowerNow(), m.mapped); lower > b.Lower {
		b.Lower, b.lowerAt = lower, at
	}
	upper := l.now.Memory + m.steps + m.missingCopies + m.endingCounted + m.mixedFiles + m.unnamed
	if upper <= b.Upper {
		return
	}
	// The range of the peak is no wider than that of this moment, so these causes explain all of it.
	b.Upper = upper
	b.Doubts = Doubts{
		Steps: 2 * m.steps, Copies: m.excessCopies + m.missingCopies, Ending: m.endingInherited + m.endingCounted,
		Lazy: m.lazy, MixedFiles: m.mixedFiles, Unnamed: m.unnamed + m.mapped,
	}
}

// doubtLowerEnd records that the sum has been too high by this much, from an unknown time after since.
func (l *Ledger) doubtLowerEnd(bytes uint64, since event.Time) {
	if b := &l.bounds; b.lowerAt >= since {
		b.Lower = subtract(b.Lower, bytes)
		b.Doubts.Corrected += bytes
	}
}

// doubtUpperEnd records that the sum has been too low by this much, from an unknown time on.
func (l *Ledger) doubtUpperEnd(bytes uint64) {
	l.bounds.Upper += bytes
	l.bounds.Doubts.Corrected += bytes
}
