package model

import "slices"

// A space has a share in every mark around it, so under nested marks its list is
// long, and each fork looks up every share. These methods keep that linear.

// maxScannedShares is how many shares a space has before it indexes them.
const maxScannedShares = 16

// newShare adds a share that has only its ledger and its space.
func (s *space) newShare(l *ledger) *share {
	sh := &s.builtInShare
	if s.shareIn(sh.ledger) == sh {
		sh = new(share)
	}
	*sh = share{ledger: l, space: s}
	s.shares = append(s.shares, sh)
	if s.byLedger != nil {
		s.byLedger[l] = sh
	} else if len(s.shares) > maxScannedShares {
		s.indexShares()
	}
	return sh
}

func (s *space) indexShares() {
	size := len(s.shares)
	if s.origin != nil {
		size = max(size, len(s.origin.shares)) // A fork will have as many.
	}
	s.byLedger = make(map[*ledger]*share, size)
	for _, sh := range s.shares {
		s.byLedger[sh.ledger] = sh
	}
}

func (s *space) shareIn(l *ledger) *share {
	if s == nil {
		return nil
	}
	if s.byLedger != nil {
		return s.byLedger[l]
	}
	for _, sh := range s.shares {
		if sh.ledger == l {
			return sh
		}
	}
	return nil
}

// removeShare searches from the end, so many shares should leave newest first.
func (s *space) removeShare(sh *share) {
	delete(s.byLedger, sh.ledger)
	for i, other := range slices.Backward(s.shares) {
		if other == sh {
			s.shares = slices.Delete(s.shares, i, i+1)
			return
		}
	}
}
