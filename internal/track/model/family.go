package model

import "slices"

// family is the shares of one ledger that are related by forks, and so can hold
// the same pages.
//
// The stack picture of [share] gives the least that they can hold together. What
// they hold beyond that are copies. The kernel says by how much those change, but
// not whose they are, so each goes to the likeliest share. A share has no more
// copies than it inherited: however wrong the changes are, the sum stays between
// that least and the sum of all shares, and an error ends with its share.
type family struct {
	shares []*share
	// inherited and copies add up those of the shares.
	inherited, copies uint64
	// credit is pages that were freed before we knew of them as copies.
	credit uint64
	// partial says that there are relatives outside the ledger.
	partial bool
	// changed says that a share has come or gone since the last sample began, and
	// copiesBefore is what copies was then.
	changed      bool
	copiesBefore uint64
}

func (f *family) add(s *share) {
	s.family, s.rank = f, int32(len(f.shares))
	f.shares, f.changed = append(f.shares, s), true
}

func (f *family) remove(s *share) {
	last := len(f.shares) - 1
	f.shares[s.rank] = f.shares[last]
	f.shares[s.rank].rank = s.rank
	f.shares[last] = nil
	f.shares, f.changed = f.shares[:last], true
}

// correct changes the family's sum by what the kernel counted, less what the
// stack picture assumed. The share, which may be nil, is the one that acted.
func (f *family) correct(counted, assumed int64, actor *share, lag uint64) {
	if counted > assumed {
		f.addCopies(uint64(counted-assumed), actor)
	} else {
		f.dropCopies(uint64(assumed-counted), actor, lag)
	}
}

// addCopies prefers the share that made them. A donor's copy leaves the original
// to an heir, and the newest heir is the likeliest to be alone with it.
func (f *family) addCopies(bytes uint64, maker *share) {
	paid := min(bytes, f.credit)
	f.credit, bytes = f.credit-paid, bytes-paid
	bytes = min(bytes, f.inherited-f.copies)
	giveTo := func(shares ...*share) {
		for i := len(shares) - 1; i >= 0 && bytes > 0; i-- {
			s := shares[i]
			given := min(bytes, s.inherited-s.copies)
			s.setCopies(s.copies + given)
			bytes -= given
		}
	}
	if maker != nil {
		giveTo(maker)
		giveTo(maker.heirs...)
	}
	giveTo(f.shares...)
}

// dropCopies takes them from the share that freed them. The kernel tells of copies
// late, so up to lag of the rest is kept as a credit against those still to come.
func (f *family) dropCopies(bytes uint64, freer *share, lag uint64) {
	take := func(s *share) {
		taken := min(bytes, s.copies)
		s.setCopies(s.copies - taken)
		bytes -= taken
	}
	if freer != nil {
		take(freer)
	}
	bytes += f.credit
	f.credit = min(bytes, lag)
	bytes = min(bytes-f.credit, f.copies)
	for _, s := range slices.Backward(f.shares) {
		if bytes == 0 {
			return
		}
		take(s)
	}
}

// allow adds to the credit pages that may or may not have been freed.
func (f *family) allow(bytes, lag uint64) { f.credit = min(f.credit+bytes, lag) }
