package model

import (
	"slices"
	"time"

	"github.com/brood/brood/internal/track/event"
)

// Workers describes similar processes that ran tests side by side. Each worker includes its descendants.
type Workers struct {
	Count int
	Label string
	// Each is a worker's average memory at their peak, and Base is the rest of the job's memory at that time.
	Base, Each uint64
}

// minKnownWorkerBytes rules out a harness's workers that ran no test, such as those in which Jest scans files.
const minKnownWorkerBytes = 12 << 20

// workerStartTime is longer than a harness lets a new worker overlap the one that it replaces.
const workerStartTime = event.Time(500 * time.Millisecond)

// workers tracks a job's workers. A worker is a process whose program is known to be
// one, or else a process that sets marks and has no descendant that does.
type workers struct {
	live map[*scope]bool
	// atPeak is the workers that were working at the peak, which is the moment with the highest score.
	atPeak    []*scope
	peakScore uint64
	// workerMemory is the part of jobMemory that they held at the peak.
	workerMemory, jobMemory uint64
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
			delete(job.workers.live, o)
		}
		job.workers.live[s] = true
	}
}

// isWorking is false for a worker that is still starting, or that has ended its mark. Vitest starts the next worker
// while the last still exits, and those two are not side by side.
func (s *scope) isWorking(now event.Time) bool {
	return s.span != nil || s.spanCount == 0 && now-s.caller.id.Start >= workerStartTime
}

// updateWorkerPeaks records the workers' memory in each job that is at a new peak.
func (m *Model) updateWorkerPeaks(jobs []*Job) {
	for job := range openJobs(jobs) {
		w := &job.workers
		if !w.isNewPeak(job.Memory(), len(w.live)) {
			continue
		}
		// The workers that are not working count neither as workers nor as the rest of the job.
		memory, count := job.Memory(), 0
		for s := range w.live {
			if s.isWorking(m.now) {
				count++
			} else {
				memory -= min(memory, s.ledger.Now().Memory)
			}
		}
		if w.isNewPeak(memory, count) {
			*w = workers{live: w.live, atPeak: w.atPeak[:0], peakScore: peakScore(memory, count)}
			m.recordWorkerPeak(job)
		}
	}
}

// peakScore adds a tenth for each further worker. Of two moments with similar memory, the one with more says more.
func peakScore(memory uint64, workers int) uint64 { return memory / 10 * uint64(workers+9) }

// isNewPeak waits until the score has risen by 1%, since recording a peak visits every process.
func (w *workers) isNewPeak(memory uint64, workers int) bool {
	return workers >= 2 && peakScore(memory, workers) > w.peakScore+w.peakScore/100
}

func (m *Model) recordWorkerPeak(job *Job) {
	w := &job.workers
	var idleMemory uint64
	sumFor := func(s *scope) *uint64 {
		if s.isWorking(m.now) {
			return &w.workerMemory
		}
		return &idleMemory
	}
	for s := range w.live {
		if s.isWorking(m.now) {
			w.atPeak = append(w.atPeak, s)
		}
		*sumFor(s) += s.ledger.InFiles()
	}
	// Each worker's own ledger would count the pages that forked workers share. The job's counts them once.
	isWorker := func(s *scope) bool { return w.live[s] }
	for _, p := range m.live {
		if i := slices.IndexFunc(p.live.scopes, isWorker); i >= 0 && p.isFirstInSpace() {
			*sumFor(p.live.scopes[i]) += p.live.space.CountedIn(job.ledger)
		}
	}
	w.jobMemory = job.Memory() - min(job.Memory(), idleMemory)
}

// view returns nil unless the workers are similar: they run one program, and the lowest of their peaks is at least half
// of the highest. It also does if they overlapped only while they were light.
func (w *workers) view() *Workers {
	if len(w.atPeak) == 0 {
		return nil
	}
	first := w.atPeak[0].caller.program
	var peaks []uint64
	for _, s := range w.atPeak {
		if s.caller.program.Label() != first.Label() {
			return nil
		}
		peaks = append(peaks, max(s.earlierPeak, s.ledger.Peak().Memory))
	}
	total := min(w.workerMemory, w.jobMemory)
	each := total / uint64(len(peaks))
	wereIdle := each == 0 || first.IsWorker() && each < minKnownWorkerBytes
	if wereIdle || total < slices.Max(peaks)/4*3 || slices.Min(peaks) < slices.Max(peaks)/2 {
		return nil
	}
	return &Workers{Count: len(peaks), Label: first.Label(), Base: w.jobMemory - total, Each: each}
}
