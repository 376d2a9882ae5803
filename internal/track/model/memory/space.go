package memory

import (
	"slices"
	"sync"

	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/track/event"
)

// Space is an address space. It starts with Init, and must not be copied
// afterwards. Once it has ended, it may be zeroed and used again.
type Space struct {
	id        uint64
	now, peak event.Usage
	state
	ended bool
	// mapped is its proportional part of the shared memory that it maps, by the last sample.
	mapped uint64
	pss    pssState

	// origin is the space that it was forked from. That may have been reused since, which originID detects.
	origin   *Space
	originID uint64
	// inherited is how much of the origin's private memory it may still hold.
	inherited uint64

	// entries has one for each ledger that counts the space.
	entries []*entry
	// byLedger indexes the entries once there are more than maxScannedEntries.
	byLedger map[*Ledger]*entry
	// Most spaces are in one ledger, so the first entry needs no allocation.
	inlineEntry entry
	inlineList  [1]*entry
}

// state is what a space's last event has said beside its size.
type state struct {
	// These are as in [event.Space].
	stack, swap, step, lazilyFreed uint64
	charged, unnamed               int64
	// lazy is the most of its private memory that can be lazily freed now.
	lazy uint64
	// ownLazy is the part of that which it has freed itself. The kernel allows that only for pages with one holder.
	ownLazy   uint64
	resizedAt event.Time
}

// maxScannedEntries is the longest list of entries that is searched without an index.
// A fork looks up every entry, which would take quadratic time in deeply nested groups.
const maxScannedEntries = 16

// freeEntries holds removed entries for reuse. In deeply nested groups each process needs
// hundreds, and collecting them as garbage would take longer than adding them up.
var freeEntries = sync.Pool{New: func() any { return new(entry) }}

// Init starts a zeroed space.
func (s *Space) Init(first event.Space) {
	*s = Space{id: first.ID}
	s.entries = s.inlineList[:0]
	s.update(first)
}

func (s *Space) update(to event.Space) {
	freed := subtract(to.LazilyFreed, s.lazilyFreed)
	s.lazy = min(s.lazy+freed, to.Now.Private)
	s.ownLazy = min(s.ownLazy+freed, s.lazy)
	s.now, s.peak = to.Now, Max(s.peak, to.Peak)
	s.stack, s.swap, s.step, s.lazilyFreed = to.Stack, to.Swap, to.Step, max(to.LazilyFreed, s.lazilyFreed)
	s.charged, s.unnamed = to.Charged, to.Unnamed
	s.inherited = min(s.inherited, to.Now.Private)
	if s.mapped > 0 {
		s.setMapped(s.mapped) // It may no longer fit in the RSS.
	}
}

// InheritFrom records that s is a fork of origin, or of one of its relatives. It affects the ledgers that s
// enters later.
func (s *Space) InheritFrom(origin *Space) {
	s.origin, s.originID = origin, origin.id
	s.inherited = s.now.Private
	s.lazy = min(max(s.lazy, origin.lazy), s.now.Private)
}

// DoubtLazyFrees is for a space that is older than its events. Until a sample, all its pages may be lazily freed ones.
func (s *Space) DoubtLazyFrees() { s.lazy = s.now.Private }

// HasOriginIn reports whether a ledger counts the space that s has inherited from.
func (s *Space) HasOriginIn(l *Ledger) bool { return s.originEntryIn(l) != nil }

// Stack is as in [event.Space].
func (s *Space) Stack() uint64 { return s.stack }

// ID returns the ID that the space has in events.
func (s *Space) ID() uint64 { return s.id }

// Usage returns its last known size, also after it has ended.
func (s *Space) Usage() event.Usage { return s.now }

// Ended reports whether [Accounting.End] was called for it.
func (s *Space) Ended() bool { return s.ended }

// CountedIn returns what the space adds to a ledger's Memory.
func (s *Space) CountedIn(l *Ledger) uint64 {
	if e := s.entryIn(l); e != nil {
		return e.counted() + e.mapped
	}
	return 0
}

// SetRole changes the role of a process in the ledgers that attribute the space to it.
func (s *Space) SetRole(member event.ID, role browser.Role) {
	for _, e := range s.entries {
		if e.holder == member {
			e.setRole(role)
		}
	}
}

// GrowthBeforeFork reports whether a new fork is larger than the space that it was
// forked from, and if so returns the state to resize that space to. Growth is
// reported in steps, and each fork would count the unreported part as its own.
func (s *Space) GrowthBeforeFork(fork event.Space) (resized event.Space, grew bool) {
	if s.ended || fork.Now.Private <= s.now.Private {
		return event.Space{}, false
	}
	growth := fork.Now.Private - s.now.Private
	now := event.Usage{RSS: s.now.RSS + growth, Private: fork.Now.Private}
	return event.Space{
		Now: now, Stack: s.stack, Swap: s.swap, Step: s.step, Charged: s.charged + int64(growth), Unnamed: s.unnamed,
	}, true
}

// entryIn returns nil if the ledger does not count the space.
func (s *Space) entryIn(l *Ledger) *entry {
	if s.byLedger != nil {
		return s.byLedger[l]
	}
	for _, e := range s.entries {
		if e.ledger == l {
			return e
		}
	}
	return nil
}

// originEntryIn returns the entry of the space that this one was forked from, or nil.
func (s *Space) originEntryIn(l *Ledger) *entry {
	if s.origin == nil || s.origin.id != s.originID {
		return nil
	}
	return s.origin.entryIn(l)
}

// addEntry adds an entry that counts nothing yet.
func (s *Space) addEntry(l *Ledger) *entry {
	e := &s.inlineEntry
	if isInUse := s.entryIn(e.ledger) == e; isInUse {
		e = freeEntries.Get().(*entry)
	}
	*e = entry{ledger: l, space: s}
	s.entries = append(s.entries, e)
	if s.byLedger != nil {
		s.byLedger[l] = e
	} else if len(s.entries) > maxScannedEntries {
		s.indexEntries()
	}
	return e
}

func (s *Space) indexEntries() {
	size := len(s.entries)
	if s.origin != nil {
		size = max(size, len(s.origin.entries)) // A fork enters as many ledgers as its origin.
	}
	s.byLedger = make(map[*Ledger]*entry, size)
	for _, e := range s.entries {
		s.byLedger[e.ledger] = e
	}
}

// removeEntry searches from the end, so it is fastest to remove the newest entry first.
// The entry must not be used afterwards.
func (s *Space) removeEntry(e *entry) {
	delete(s.byLedger, e.ledger)
	for i, other := range slices.Backward(s.entries) {
		if other == e {
			s.entries = slices.Delete(s.entries, i, i+1)
			break
		}
	}
	if e != &s.inlineEntry {
		*e = entry{}
		freeEntries.Put(e)
	}
}
