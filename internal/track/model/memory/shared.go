package memory

import "github.com/brood/brood/internal/track/event"

// AddShared records shared memory that a member has created, or freed if change is
// negative. The sums show it after [Accounting.LimitShared] or [Ledger.LimitSharedTo].
func (l *Ledger) AddShared(change int64) {
	l.createdShared = uint64(max(int64(l.createdShared)+change, 0))
}

// CreatedShared returns the shared memory that the members have created and not freed.
func (l *Ledger) CreatedShared() uint64 { return l.createdShared }

// LimitShared counts the shared memory that a ledger's members have created, up to limit.
func (a *Accounting) LimitShared(l *Ledger, limit uint64, at event.Time) {
	// The limit may already reflect a free that a member has yet to report. The margin
	// keeps those pages from being subtracted twice.
	l.createdShared = min(l.createdShared, limit+a.charges.Lag)
	if shared := min(l.createdShared, limit); shared != l.now.Shared {
		l.now.Shared = shared
		l.UpdatePeaks(at)
	}
}

// LimitSharedTo counts the shared memory that the members have created, and from
// now on keeps it within that of an enclosing group, whose other members may free
// it. A nil outer sets no limit.
func (l *Ledger) LimitSharedTo(outer *Ledger) {
	l.outer = outer
	l.now.Shared = l.createdShared
}

func (l *Ledger) applyOuterBound() {
	if l.outer != nil && !l.outer.closed {
		l.createdShared = min(l.createdShared, l.outer.createdShared)
		l.now.Shared = min(l.now.Shared, l.outer.now.Shared)
	}
}

// setMapped sets the space's part of the shared memory that it maps, which is counted
// where charges are not followed. It cannot exceed the resident pages that are not
// anonymous. A page that was only unmapped cannot be told from one that was freed.
func (s *Space) setMapped(bytes uint64) {
	anonymous := s.now.Private - min(s.swap, s.now.Private)
	s.mapped = min(bytes, s.now.RSS-min(anonymous, s.now.RSS))
	for _, e := range s.entries {
		e.setMapped(s.mapped)
	}
}
