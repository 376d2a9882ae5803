package model

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/brood/brood/internal/track/event"
)

// WorkersView is what a snapshot says of a job's workers.
type WorkersView struct {
	// Heaviest is the pool that has held the most. It is nil if there is none.
	Heaviest *Workers
	// RanTests says that some process has set tests, and AreMixed that different programs have set steps side by side.
	RanTests, AreMixed bool
}

func (ws *workers) view() WorkersView {
	view := WorkersView{AreMixed: ws.areMixed}
	for _, p := range ws.pools {
		view.RanTests = view.RanTests || p.runsTests
		if v := p.view(); v != nil && (view.Heaviest == nil || v.held() > view.Heaviest.held()) {
			view.Heaviest = v
		}
	}
	return view
}

// Workers describes a pool. The fields are those of the report's.
type Workers struct {
	Count int
	Label string

	Base, Each, Buildup, Rest uint64
	Heaviest                  []uint64
	Uneven                    bool

	// CPU is what the whole job has used while they ran.
	CPU time.Duration
	// Unstarved adds up how long each would have worked with CPUs to spare. It is 0 if that is unknown.
	Unstarved time.Duration
	// Useful is 0 if it is unknown.
	Useful int
}

func (w *Workers) held() uint64 { return uint64(w.Count) * w.Each }

const (
	// minKnownWorkerBytes rules out a harness's workers that ran no test, such as those in which Jest scans files.
	minKnownWorkerBytes = 12 << 20
	// minSeries is how often a program must set steps, one run after the other, to be a worker and no mere script.
	minSeries   = 3
	maxHeaviest = 32
)

// workerTotals adds up workers. Its means are weighted by the workers' lifetimes.
type workerTotals struct {
	workers int
	// heaviest has the highest peaks, in falling order.
	heaviest []uint64
	// life is in seconds. The other three are sums of products with it.
	life, peaks, buildups, lives float64
	timeTotals
}

func (t *workerTotals) add(w *worker, end event.Time) {
	peak := w.sizes.peak
	if peak == 0 || w.pool.isKnown && w.spanCount == 0 && peak < minKnownWorkerBytes {
		return
	}
	t.workers++
	at, _ := slices.BinarySearchFunc(t.heaviest, peak, func(a, b uint64) int { return cmp.Compare(b, a) })
	t.heaviest = slices.Insert(t.heaviest, at, peak)
	t.heaviest = t.heaviest[:min(len(t.heaviest), maxHeaviest)]

	life := time.Duration(max(end-w.started, 1)).Seconds()
	t.life += life
	t.peaks += life * float64(peak)
	t.buildups += life * float64(w.buildup(end))
	t.lives += life * life
	t.addTime(w, end)
}

// buildup returns what the worker gains in a quarter of its life by running test after test, as a heap of garbage does.
// The first quarter is left out as its start. The rise must go on in both halves of the rest, which rules out one heavy
// test.
func (w *worker) buildup(end event.Time) uint64 {
	peakUpTo := func(eighths event.Time) uint64 { return w.sizes.before(w.started + (end-w.started)/8*eighths).peak }
	early, late := peakUpTo(5)-peakUpTo(2), w.sizes.peak-peakUpTo(5)
	return min(early+late, 4*early, 4*late) / 3
}

// view returns nil if the pool's processes were idle, or cannot be told from a script.
func (p *pool) view() *Workers {
	now := p.job.model.now
	totals := p.totals
	totals.heaviest = slices.Clone(totals.heaviest)
	for _, w := range slices.Concat(p.ended, p.live) {
		totals.add(w, cmp.Or(w.ended, now))
	}
	usual, active := usualCount(p.addTimeSinceChange(slices.Clone(p.timeWith)))
	count := min(max(usual, p.peak.workers), totals.workers)
	if count == 0 || p.setsSteps() && count == 1 && totals.workers < minSeries {
		return nil
	}
	v := &Workers{Count: count, Label: p.commonLabel, Base: p.base.peak, Rest: p.rest.peak}
	areReplaced := totals.lives/totals.life < active.Seconds()/2
	v.setSizes(&totals, p.peak.held/uint64(max(p.peak.workers, 1)), areReplaced)
	if p.setsSteps() && totals.spans < minSharedSteps*totals.workers {
		v.Buildup = 0
	}
	v.setTime(p, &totals.timeTotals, areReplaced)
	return v
}

// minSharedSteps is how many steps each worker must have set before they pass for shares of one list of work.
const minSharedSteps = 4

// usualCount returns how many workers were live for at least a third of the time for which any was, and that time.
func usualCount(timeWith []time.Duration) (count int, active time.Duration) {
	for _, d := range timeWith {
		active += d
	}
	var withSoMany time.Duration
	for i, d := range slices.Backward(timeWith) {
		withSoMany += d
		if withSoMany >= active/3 {
			return i + 1, active
		}
	}
	return 0, 0
}

// setSizes takes the average size at the pool's peak, and whether the harness kept replacing its workers.
func (w *Workers) setSizes(t *workerTotals, atPeak uint64, areReplaced bool) {
	heaviest := t.heaviest[0]
	meanPeak := min(uint64(math.Round(t.peaks/t.life)), heaviest)
	w.Heaviest = t.heaviest[:1]
	w.Uneven = heaviest > meanPeak/3*4 || !areReplaced && atPeak > 0 && heaviest > atPeak/2*3
	switch {
	case w.Uneven:
		// The heavy ones may all run at once. Those that the list has no room for may be as heavy as its last.
		w.Each = meanPeak
		if len(t.heaviest) == maxHeaviest {
			w.Each = max(meanPeak, t.heaviest[maxHeaviest-1])
		}
		if heaviest > w.Each {
			w.Heaviest = slices.DeleteFunc(t.heaviest, func(peak uint64) bool { return peak <= w.Each })
		}
	case areReplaced || atPeak == 0:
		// Whether their peaks have met was chance, but those of the heaviest may have.
		w.Each, w.Heaviest = meanPeak, t.heaviest[:min(w.Count, len(t.heaviest))]
	default:
		w.Each = atPeak
		w.Buildup = min(uint64(math.Round(t.buildups/t.life)), atPeak/2)
	}
}
