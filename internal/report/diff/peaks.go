package diff

import (
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// peaks is what a gate on growth compares, and how far each side can be trusted.
type peaks struct {
	Change
	subject string
	// oldBound and newBound are nil for a side whose figure is taken as it stands.
	oldBound, newBound *bound
	// leftOut, unless empty, is why the gate cannot pass on any figures.
	leftOut string
	// shared and marks can name the cause of a failure.
	shared Change
	marks  []Named
}

// bound is how high a peak may have been that was not counted in full.
type bound struct {
	precision precision
	// upper is nil if the report gives none.
	upper *uint64
}

func (b *bound) String() string {
	if b.upper == nil {
		return b.precision.shortfall() + ", and its peak has no upper bound"
	}
	return b.precision.shortfall() + ", and its peak may have reached " + text.Bytes(*b.upper)
}

// privatePeaks doubts only the coarser of two reports. Two that were measured
// in one way miss the same pages, and are compared as they stand.
func (d *Diff) privatePeaks() peaks {
	p := peaks{Change: d.Totals.PeakPrivateBytes, subject: privatePeak, marks: d.Marks}
	switch old, now := d.before.precision(), precisionOf(d.after); {
	case old < now:
		p.oldBound = &bound{old, d.before.median(mostPrivate(now))}
	case old > now:
		p.newBound = &bound{now, d.after.Totals.PeakPrivateUpperBytes}
	}
	return p
}

// mostPrivate gives the upper bound of a report that is less precise than wanted, and the peak of any other.
func mostPrivate(wanted precision) func(*report.Report) *uint64 {
	return func(r *report.Report) *uint64 {
		if precisionOf(r) < wanted {
			return r.Totals.PeakPrivateUpperBytes
		}
		return r.Totals.PeakPrivateBytes
	}
}

func (d *Diff) memoryPeaks() peaks {
	if !d.hasMemory() {
		return d.partOfMemoryPeaks()
	}
	p := peaks{Change: d.Totals.PeakMemoryBytes, subject: memoryPeak, marks: d.MarksMemory, shared: d.change((*report.Report).SharedAtHeadline)}
	old, now := d.before.withMemory().precision(), precisionOf(d.after)
	if old < now {
		p.oldBound = &bound{old, d.before.withMemory().median(func(r *report.Report) *uint64 {
			if precisionOf(r) < now {
				return r.Totals.PeakMemoryUpperBytes
			}
			return r.Totals.PeakMemoryBytes
		})}
	}
	if now < counted {
		p.newBound = &bound{now, d.after.Totals.PeakMemoryUpperBytes}
	}
	if d.after.Job.UncountedWork() != "" {
		p.leftOut = "the new job " + d.after.Job.UncountedWork()
	}
	return p
}

// partOfMemoryPeaks is for reports of which one lacks its peak of memory. Only
// private memory can then fail the gate, because the baseline may have had any
// amount of shared memory, and nothing can pass it.
func (d *Diff) partOfMemoryPeaks() peaks {
	p := peaks{Change: d.Totals.PeakPrivateBytes, subject: privatePeak, marks: d.Marks}
	if old := d.Totals.PeakMemoryBytes.Old; old != nil {
		p.Change, p.subject = change([]*uint64{old}, p.New), "the peak"
		p.leftOut = "the new report lacks the peak with shared memory"
		return p
	}
	p.leftOut = "the old report lacks the peak with shared memory"
	if precision := d.before.precision(); precision < counted {
		p.oldBound = &bound{precision, d.before.median(mostPrivate(counted))}
	}
	return p
}
