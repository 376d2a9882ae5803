package model

import (
	"slices"
	"time"

	"github.com/brood/brood/internal/track/event"
)

// A worker is a process whose program is known to be one, or else a process that sets marks and has no descendant that
// does. It includes its descendants. The workers of one kind are a pool, and a job reports its heaviest pool.

// workerStartTime is longer than a harness lets a new worker overlap the one that it replaces.
const workerStartTime = event.Time(500 * time.Millisecond)

// maxPools bounds what each change of memory costs.
const maxPools = 16

// workers tracks the workers of one job.
type workers struct {
	// live has the workers whose callers run, and those that have just ended.
	live  map[*scope]*worker
	pools []*pool
	// memory is the job's. A new pool takes it for what the job has held without its workers.
	memory highWater
	// areMixed says that different programs have set steps side by side.
	areMixed bool
}

// worker is the record of one worker in one job.
type worker struct {
	*scope
	// pool is nil until a worker that is not known by its program sets its first mark.
	pool *pool
	// ended is 0 while its caller runs.
	started, ended event.Time
	// size is what it added to the job's memory when it was last measured.
	size  uint64
	sizes highWater
	workerTime
}

// addScopeIfWorker gives a known worker its scope, so that it counts even if it sets no marks.
func (m *Model) addScopeIfWorker(p *process) {
	if p.program.IsWorker() && !p.live.programInherited && p.live.execed && p.isInOpenJob() {
		m.ensureScope(p, nil)
	}
}

// registerWorker makes a new scope a worker, in place of the scopes around it.
func (s *scope) registerWorker(outer []*scope) {
	if slices.ContainsFunc(outer, func(o *scope) bool { return o.caller.program.IsWorker() }) {
		return // A test in a known worker has started it.
	}
	for job := range openJobs(s.caller.live.jobs) {
		for _, o := range outer {
			job.workers.demote(o)
		}
		w := &worker{scope: s, started: max(s.caller.id.Start, job.started)}
		job.workers.live[s] = w
		if program := s.caller.program; program.IsWorker() {
			job.addToPool(w, poolKey{label: program.Label(), isKnown: true})
		}
	}
}

// demote forgets a scope that has turned out to run workers, and is none itself.
func (ws *workers) demote(s *scope) {
	w := ws.live[s]
	if w == nil || w.ended != 0 {
		return
	}
	delete(ws.live, s)
	if p := w.pool; p != nil {
		p.remove(w)
		if len(p.live)+len(p.ended)+p.totals.workers == 0 {
			ws.pools = slices.DeleteFunc(ws.pools, func(other *pool) bool { return other == p })
		}
	}
}

// countWorkerMark is for a scope that opens a span.
func (s *scope) countWorkerMark(kind event.MarkKind) {
	for job := range openJobs(s.jobs) {
		w := job.workers.live[s]
		if w == nil {
			continue
		}
		switch {
		case w.pool != nil:
		case kind == event.StepMark:
			job.addToPool(w, poolKey{label: s.caller.program.Label()})
		default:
			// Each test can be a program of its own.
			job.addToPool(w, poolKey{runsTests: true})
		}
		if w.pool != nil {
			w.beginTask(kind, job.model.now)
			w.measure()
			w.pool.update()
		}
	}
}

// addToPool leaves the worker without a pool if the job has too many.
func (j *Job) addToPool(w *worker, key poolKey) {
	ws := &j.workers
	i := slices.IndexFunc(ws.pools, func(p *pool) bool { return p.poolKey == key })
	if i < 0 {
		if len(ws.pools) == maxPools {
			ws.dropFinishedScripts()
		}
		if len(ws.pools) == maxPools {
			return
		}
		i = len(ws.pools)
		ws.pools = append(ws.pools, newPool(j, key, w.caller.program))
	}
	joined := ws.pools[i]
	joined.add(w)
	isBeside := func(p *pool) bool { return p != joined && p.setsSteps() && len(p.live) > 0 }
	ws.areMixed = ws.areMixed || joined.setsSteps() && slices.ContainsFunc(ws.pools, isBeside)
}

// dropFinishedScripts drops the pools that have no live process, and have not turned out to be of workers.
func (ws *workers) dropFinishedScripts() {
	ws.pools = slices.DeleteFunc(ws.pools, func(p *pool) bool {
		if len(p.live) > 0 || p.view() != nil {
			return false
		}
		for _, w := range p.ended {
			delete(ws.live, w.scope)
		}
		return true
	})
}

// end is for a scope whose caller has exited.
func (ws *workers) end(s *scope, at event.Time) {
	switch w := ws.live[s]; {
	case w == nil:
	case w.pool == nil:
		delete(ws.live, s)
	default:
		w.ended, w.endedInMark = at, s.span != nil
		w.pool.retire(w)
	}
}

// find returns the worker that a process with these scopes is part of, or nil.
func (ws *workers) find(scopes []*scope) *worker {
	for _, s := range slices.Backward(scopes) {
		if w := ws.live[s]; w != nil && w.pool != nil {
			return w
		}
	}
	return nil
}

// updateWorkerPeaks is for a change in the memory of a process with these jobs and scopes.
func (m *Model) updateWorkerPeaks(jobs []*Job, scopes []*scope) {
	for job := range openJobs(jobs) {
		ws := &job.workers
		ws.memory.raise(m.now, job.Memory())
		if w := ws.find(scopes); w != nil && w.ended == 0 {
			w.measure()
		}
		for _, p := range ws.pools {
			p.update()
		}
	}
}

// isWorking is false for a worker that is still starting, or that has ended its mark. Vitest starts the next worker
// while the last still exits, and those two are not side by side.
func (w *worker) isWorking(now event.Time) bool {
	return w.span != nil || w.spanCount == 0 && now-w.started >= workerStartTime
}

// measure updates the size of a live worker, and its pool's sum.
func (w *worker) measure() {
	job := w.pool.job
	size := w.ledger.Now().Memory
	// The scope's ledger has all pages that a forked worker shares with its parent. The job's counts them once.
	if space := w.caller.liveSpace(); space != nil {
		size = minusOrZero(size+space.CountedIn(job.ledger), space.CountedIn(&w.ledger))
	}
	w.pool.held += size - w.size
	w.size = size
	w.sizes.raise(job.model.now, size)
}

func minusOrZero(a, b uint64) uint64 { return a - min(a, b) }
