package memory

import "slices"

// family is the entries of one ledger that are related by forks, and so can hold
// the same pages. It assigns to them the copies that the stack model cannot see.
type family struct {
	ledger  *Ledger
	entries []*entry
	// inherited and copies are the sums over the entries.
	inherited, copies uint64
	// credit is copies that were freed before their charges were reported. Those charges then add nothing.
	credit uint64
	// partial says that there are relatives outside the ledger.
	partial bool
	// changed says that an entry has come or gone since the last sample began.
	changed bool
	// copiesAtSample is the value of copies when the last sample began.
	copiesAtSample uint64

	doubt copyDoubt
	// excess and missing are its parts of the ledger's margins.
	excess, missing uint64
}

// copyDoubt is how far a family's sum can be from the truth.
type copyDoubt struct {
	// By excess the copies can be too many, and by missing too few.
	excess, missing uint64
	// unplaced was freed, although the model has relatives that still hold it. They may have dropped it since their
	// last events, since that frees nothing and so causes no event.
	unplaced uint64
}

// addDoubt records that the copies may be off by so much, either way.
func (f *family) addDoubt(bytes uint64) {
	f.doubt.excess += bytes
	f.doubt.missing += bytes
	f.updateMargins()
}

func (f *family) updateMargins() {
	d := &f.doubt
	excess, missing := min(d.excess, f.copies)+d.unplaced, min(d.missing, f.inherited-f.copies)
	m := &f.ledger.margins
	m.excessCopies += excess - f.excess
	m.missingCopies += missing - f.missing
	f.excess, f.missing = excess, missing
}

func (f *family) add(e *entry) {
	e.family, e.familyIndex = f, int32(len(f.entries))
	f.entries = append(f.entries, e)
	f.changed = true
}

func (f *family) remove(e *entry) {
	last := len(f.entries) - 1
	f.entries[last].familyIndex = e.familyIndex
	f.entries[e.familyIndex] = f.entries[last]
	f.entries[last] = nil
	f.entries = f.entries[:last]
	f.changed = true
	if len(f.entries) <= 1 { // One space's size is in no doubt.
		f.doubt = copyDoubt{}
		f.updateMargins()
	}
}

// correct adjusts the copies by the difference between the change that was measured and
// the change that the stack model assumed. The entry that caused the change may be nil.
func (f *family) correct(measured, assumed int64, cause *entry, lag uint64) {
	if measured > assumed {
		f.addCopies(uint64(measured-assumed), cause)
	} else {
		f.removeCopies(uint64(assumed-measured), cause, lag)
	}
}

// addCopies assigns copies first to the entry that made them, then to its children,
// and then to any relative. When a parent copies a page, a child keeps the original,
// and the newest child is the likeliest to be its only holder.
func (f *family) addCopies(bytes uint64, cause *entry) {
	credited := min(bytes, f.credit)
	f.credit -= credited
	placed := min(bytes-credited, f.doubt.unplaced)
	if placed > 0 {
		f.doubt.unplaced -= placed
		f.doubt.missing += placed // They may be true copies after all.
		f.updateMargins()
	}
	bytes = min(bytes-credited-placed, f.inherited-f.copies)
	assignTo := func(entries ...*entry) {
		for i := len(entries) - 1; i >= 0 && bytes > 0; i-- {
			e := entries[i]
			assigned := min(bytes, e.inherited-e.copies)
			e.setCopies(e.copies + assigned)
			bytes -= assigned
		}
	}
	if cause != nil {
		assignTo(cause)
		assignTo(cause.children...)
	}
	assignTo(f.entries...)
}

// removeCopies takes copies first from the entry that freed them. Charges are reported
// late, so up to lag of the rest becomes credit. The remainder comes from any relative.
func (f *family) removeCopies(bytes uint64, cause *entry, lag uint64) {
	takeFrom := func(e *entry) {
		taken := min(bytes, e.copies)
		e.setCopies(e.copies - taken)
		bytes -= taken
	}
	if cause != nil {
		takeFrom(cause)
	}
	bytes += f.credit
	f.credit = min(bytes, lag)
	bytes -= f.credit
	if bytes > f.copies && len(f.entries) > 1 {
		f.doubt.unplaced += bytes - f.copies
		f.updateMargins()
	}
	bytes = min(bytes, f.copies)
	for _, e := range slices.Backward(f.entries) {
		if bytes == 0 {
			return
		}
		takeFrom(e)
	}
}

// addCredit allows for copies that may have been freed. The credit never exceeds lag.
func (f *family) addCredit(bytes, lag uint64) { f.credit = min(f.credit+bytes, lag) }
