package kernel

import "testing"

func TestPeakIsNoSumOfPeaks(t *testing.T) {
	o := runScenario(t, "in_turn", "4", "32768")
	o.wantExact()
	o.wantMemory()
	o.wantPeak(32 * mib)
	for _, w := range o.labelled("peak") {
		o.wantBytes("a child's private peak", o.record(w).PeakPrivateBytes, w.private(), processSlack)
	}
}

func TestPeakOfAnInstant(t *testing.T) {
	o := runScenario(t, "together", "4", "16384")
	o.wantExact()
	o.wantPeak(64 * mib)
	o.wantBytes("the job's RSS peak", o.Totals.PeakRSSBytes, o.sum("together", rss), jobSlack)
}

func TestInheritedMemoryCountsOnce(t *testing.T) {
	o := runScenario(t, "together", "4", "8192", "65536")
	o.wantExact()
	o.wantMemory()
	o.wantPeak((64 + 4*8) * mib)
	o.wantBytes("the peak with every sharer counted", o.Totals.PeakPrivateUpperBytes,
		o.sum("together", selfReport.private), jobSlack)
}

// While the children live, the job holds 64 + 48 MiB. A report that forgets the
// inheritance says 96, and one that never lets go of it says 160.
func TestInheritedMemoryOutlastsItsCreator(t *testing.T) {
	for _, how := range []string{"ends", "frees"} {
		t.Run(how, func(t *testing.T) {
			o := runScenario(t, "bequest", how)
			o.wantExact()
			o.wantMemory()
			o.wantPeak(112 * mib)
		})
	}
}

func TestUpperPeakCoversRewrittenPages(t *testing.T) {
	o := runScenario(t, "rewrite")
	o.wantExact()
	o.wantBytes("the peak with every sharer counted", o.Totals.PeakPrivateUpperBytes, 64*mib, jobSlack)
}

func TestSharedMemoryIsNotPrivate(t *testing.T) {
	o := runScenario(t, "shared_memory")
	o.wantMemory()
	o.wantPeaks(0, 32*mib, 32*mib)
	o.wantBytes("the job's RSS peak", o.Totals.PeakRSSBytes, 32*mib, jobSlack)
}

func rss(w selfReport) uint64     { return w.RSS }
func pssAnon(w selfReport) uint64 { return w.PSSAnon }

func (o outcome) sum(label string, figure func(selfReport) uint64) (total uint64) {
	o.t.Helper()
	for _, w := range o.labelled(label) {
		total += figure(w)
	}
	return total
}
