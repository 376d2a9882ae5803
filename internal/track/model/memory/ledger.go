package memory

import (
	"math/bits"

	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/track/event"
)

// Ledger holds the running sums of one group of processes, and their peaks. The
// zero value is empty and ready to use. It must not be copied once in use.
type Ledger struct {
	// History is optional. It must be set before the first space enters.
	History *History
	// Periods is optional too, and must be set as early. A ledger that has them keeps no [Range].
	Periods *Periods

	now        Sums
	peak       Peak
	overflowed bool
	closed     bool

	margins margins
	bounds  bounds
	audited audit
	// strayLazyAtSample is the part of that margin which the current sample settles.
	strayLazyAtSample uint64
}

// Member describes a process that enters a ledger. A [History] breaks the sums down by its role and program.
type Member struct {
	ID      event.ID
	Role    browser.Role
	Program *program.Program
	// JustForked says that the space was forked at this moment, so that it has no copies yet.
	JustForked bool
}

// Now returns the current sums. Memory is as of the last UpdatePeaks.
func (l *Ledger) Now() Sums { return l.now }

// Peak returns the highest sums so far.
func (l *Ledger) Peak() Peak {
	peak := l.peak
	peak.Known = peak.Known && !l.overflowed
	return peak
}

// Overflowed reports whether a sum has ever exceeded 64 bits.
func (l *Ledger) Overflowed() bool { return l.overflowed }

// Enter adds a process that uses the space s. Several processes can use one space.
// It counts once, and is attributed to the first of them. An ended space is ignored.
func (l *Ledger) Enter(s *Space, member Member) {
	if s.ended {
		return
	}
	if e := s.entryIn(l); e != nil {
		e.processes++
		return
	}
	e := s.addEntry(l)
	e.holder, e.role = member.ID, member.Role
	e.processes = 1
	if l.History != nil {
		e.label = l.History.labels.acquire(member.Program.Label())
	}
	var inherited uint64
	if parent := s.originEntryIn(l); parent != nil {
		inherited = min(s.inherited, parent.usage.Private)
		parent.addForkChild(e)
	}
	e.set(s.now, inherited, 0)
	e.setMapped(s.mapped)
	if inherited > 0 && !member.JustForked {
		e.family.doubt.missing += inherited
		e.family.updateMargins()
	}
	l.peak.Known = true
}

// Leave undoes one Enter. It does nothing if the ledger does not count the space.
func (l *Ledger) Leave(s *Space) {
	e := s.entryIn(l)
	if e == nil {
		return
	}
	e.processes--
	if e.processes == 0 {
		e.remove()
	}
}

// UpdatePeaks records the sums once a whole event has been applied.
func (l *Ledger) UpdatePeaks(at event.Time) {
	l.now.Memory = l.now.Private
	l.replaceTerm(&l.now.Memory, 0, l.now.Shared)
	if l.History != nil {
		l.History.record(at, &l.now, &l.peak)
	}
	l.peak.Include(&l.now, at, at)
	if l.Periods != nil {
		l.Periods.update(l, at)
	} else {
		l.updateBounds(at)
	}
}

// RestartPeak returns the peak so far, and starts a new one from the current sums.
func (l *Ledger) RestartPeak(at event.Time) Peak {
	l.UpdatePeaks(at)
	previous := l.Peak()
	l.peak = Peak{Sums: l.now, At: at, MemoryAt: at, Known: l.peak.Known}
	l.audited.peak = l.peak
	return previous
}

// IncludeMemberPeak raises the peak to at least that of a process which has joined the group late.
func (l *Ledger) IncludeMemberPeak(peak event.Usage, at event.Time) { l.peak.IncludeMember(peak, at) }

// Merge adds the past peak of a group that has just joined this one. The spaces
// and files of that group must be in l already. What the rest of l held at that
// peak is unknown, so its current sums are used.
func (l *Ledger) Merge(joined *Ledger, at event.Time) {
	l.margins.unnamed += joined.margins.unnamed
	l.UpdatePeaks(at)

	atPeak := func(total, part, partPeak uint64) uint64 { return total - min(total, part) + partPeak }
	part, peak := &joined.now, &joined.peak
	l.peak.Include(&Sums{
		RSS:     atPeak(l.now.RSS, part.RSS, peak.RSS),
		Private: atPeak(l.now.Private, part.Private, peak.Private),
		Upper:   atPeak(l.now.Upper, part.Upper, peak.Upper),
		Shared:  atPeak(l.now.Shared, part.Shared, peak.Shared),
		Memory:  atPeak(l.now.Memory, part.Memory, peak.Memory),
	}, peak.At, peak.MemoryAt)
	l.peak.Known = l.peak.Known || peak.Known
	// The rest of l held no more than at its own upper end, which may have included the group's present memory.
	if past := subtract(joined.bounds.upper, joined.now.Memory+joined.margins.steps); past > 0 {
		l.bounds.upper += past
		l.bounds.doubts.Joined += past
	}
	l.bounds.largest.raise(joined.bounds.largest.bytes, at)
}

// Close drops the history and periods of a ledger that all spaces have left, and ends its part in files.
func (l *Ledger) Close() {
	l.History, l.Periods = nil, nil
	l.closed = true
}

// replaceTerm changes one term of a sum, and records an overflow.
func (l *Ledger) replaceTerm(sum *uint64, before, after uint64) {
	var carry uint64
	*sum, carry = bits.Add64(*sum-before, after, 0)
	l.overflowed = l.overflowed || carry != 0
}
