package memory

import (
	"slices"
	"sync"

	"github.com/brood/brood/internal/track/event"
)

// file is a file in memory, with the part that each ledger has in it.
type file struct {
	// added, freed and at are from its last event.
	added, freed uint64
	at           event.Time
	parts        []filePart
}

// freeFiles holds emptied files for reuse, since a browser makes hundreds a second.
var freeFiles = sync.Pool{New: func() any { return new(file) }}

// filePart is how much of a file a ledger's members have added and nobody has freed. A free does not say whose
// pages it takes. So least assumes that it takes the members' first, and most that it takes them last. The two are
// equal unless others have added to the file too.
type filePart struct {
	ledger      *Ledger
	least, most uint64
	// floor is the lowest that least has been in the ledger's period of this number.
	floor  uint64
	period int
}

func (p *filePart) set(least, most uint64) {
	l := p.ledger
	if l.Periods != nil {
		l.Periods.changeFile(p, least)
	}
	l.replaceTerm(&l.now.Shared, p.least, least)
	l.margins.mixedFiles += (most - least) - (p.most - p.least)
	p.least, p.most = least, most
}

// partOf returns a pointer that is valid until the next call.
func (f *file) partOf(l *Ledger) *filePart {
	i := slices.IndexFunc(f.parts, func(p filePart) bool { return p.ledger == l })
	if i < 0 {
		i = len(f.parts)
		f.parts = append(f.parts, filePart{ledger: l})
	}
	return &f.parts[i]
}

// UpdateFile applies a new state of a file. adders are the ledgers that count the event's Adder.
func (a *Accounting) UpdateFile(e event.File, adders []*Ledger, at event.Time) {
	f := a.files[e.ID]
	if f == nil {
		f = freeFiles.Get().(*file)
		a.files[e.ID] = f
	}
	added, freed := e.Added-min(f.added, e.Added), e.Freed-min(f.freed, e.Freed)
	f.added += added
	f.freed += freed

	f.parts = slices.DeleteFunc(f.parts, func(p filePart) bool { return p.ledger.closed })
	if added > 0 {
		for _, l := range adders {
			p := f.partOf(l)
			p.set(p.least+added, p.most+added)
		}
	}
	for i := range f.parts {
		p := &f.parts[i]
		taken := min(freed, p.least)
		if e.Late {
			p.ledger.doubtLowerEnd(taken, f.at)
		}
		p.set(min(p.least-taken, e.Held), min(p.most, e.Held))
		p.ledger.UpdatePeaks(at)
	}
	f.at = at
	if e.Held == 0 {
		delete(a.files, e.ID)
		clear(f.parts)
		*f = file{parts: f.parts[:0]}
		freeFiles.Put(f)
	}
}

// AddFilesOf makes l count the files of a group that has joined it. The caller updates the peaks.
func (a *Accounting) AddFilesOf(joined, l *Ledger) {
	if joined.now.Shared+joined.margins.mixedFiles == 0 {
		return
	}
	for _, f := range a.files {
		if i := slices.IndexFunc(f.parts, func(p filePart) bool { return p.ledger == joined }); i >= 0 {
			from, to := f.parts[i], f.partOf(l)
			to.set(to.least+from.least, to.most+from.most)
		}
	}
}

// InFiles returns the shared memory that is counted by file, and not by samples.
func (l *Ledger) InFiles() uint64 { return l.now.Shared - l.margins.mapped }
