package model

import (
	"slices"
	"time"

	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model/cpu"
)

// lastFiguresTime is how long after its exit a worker's CPU time can still grow.
const lastFiguresTime = event.Time(time.Second)

// poolKey says which workers are of one kind: those of one harness, all others that set tests, or those that run one
// program and set steps.
type poolKey struct {
	label              string
	isKnown, runsTests bool
}

func (k poolKey) setsSteps() bool { return !k.isKnown && !k.runsTests }

// pool is the workers of one kind in one job.
type pool struct {
	poolKey
	job *Job
	// commonLabel is empty if the workers have different ones.
	commonLabel    string
	runsWholeFiles bool

	// ended is in the order of the exits. After lastFiguresTime, a worker moves from there into totals.
	live, ended []*worker
	totals      workerTotals
	// timeWith has the time for which 1, 2 and more workers were live, up to lastChange.
	timeWith   []time.Duration
	lastChange event.Time

	// held is the sum of the live workers' sizes.
	held uint64
	// rest is the job's memory without the workers, and base the same while any of them was live.
	rest, base highWater
	peak       poolPeak
	// restUsage is that of the rest of the job while any was live.
	restUsage cpu.Usage
}

// poolPeak is the workers that were working at one moment.
type poolPeak struct {
	workers int
	held    uint64
}

// score adds a tenth for each further worker. Of two moments with similar memory, the one with more says more.
func (p poolPeak) score() uint64 { return p.held / 10 * uint64(p.workers+9) }

// exceeds waits for a rise of 1%, since recording a peak visits every worker.
func (p poolPeak) exceeds(last poolPeak) bool { return p.score() > last.score()+last.score()/100 }

func newPool(job *Job, key poolKey, first *program.Program) *pool {
	return &pool{
		poolKey: key, job: job, commonLabel: first.Label(), runsWholeFiles: first.RunsWholeFiles(),
		rest: job.workers.memory.before(job.model.now),
	}
}

func (p *pool) add(w *worker) {
	if w.caller.program.Label() != p.commonLabel {
		p.commonLabel = ""
	}
	// Until its first mark, the worker has passed for the rest of the job.
	p.rest, p.base = p.rest.before(w.started), p.base.before(w.started)
	w.pool = p
	w.includeEarlierTime()
	p.noteChange()
	p.live = append(p.live, w)
	w.measure()
}

func (p *pool) remove(w *worker) {
	p.noteChange()
	p.live = slices.DeleteFunc(p.live, func(other *worker) bool { return other == w })
	p.held -= w.size
}

// retire is for a worker that has just ended.
func (p *pool) retire(w *worker) {
	p.remove(w)
	p.ended = append(p.ended, w)
	for p.ended[0].ended+lastFiguresTime < w.ended {
		p.totals.add(p.ended[0], p.ended[0].ended)
		delete(p.job.workers.live, p.ended[0].scope)
		p.ended[0] = nil
		p.ended = p.ended[1:]
	}
}

// noteChange must be called before the number of live workers changes.
func (p *pool) noteChange() {
	p.timeWith = p.addTimeSinceChange(p.timeWith)
	p.lastChange = p.job.model.now
}

func (p *pool) addTimeSinceChange(timeWith []time.Duration) []time.Duration {
	if len(p.live) == 0 {
		return timeWith
	}
	for len(timeWith) < len(p.live) {
		timeWith = append(timeWith, 0)
	}
	timeWith[len(p.live)-1] += time.Duration(p.job.model.now - p.lastChange)
	return timeWith
}

// update records the peaks of the workers, and of the rest of the job.
func (p *pool) update() {
	now := p.job.model.now
	rest := minusOrZero(p.job.Memory(), p.held)
	if len(p.live) == 0 {
		p.rest.raise(now, rest)
		return
	}
	if !p.base.isStep(rest) && !(poolPeak{len(p.live), p.held}).exceeds(p.peak) {
		return
	}
	// A worker is not measured when one of its processes exits, so the sum can be out of date.
	var working poolPeak
	for _, w := range p.live {
		w.measure()
		if w.isWorking(now) {
			working.workers++
			working.held += w.size
		}
	}
	if working.exceeds(p.peak) {
		p.peak = working
	}
	rest = minusOrZero(p.job.Memory(), p.held)
	p.rest.raise(now, rest)
	p.base.raise(now, rest)
}
