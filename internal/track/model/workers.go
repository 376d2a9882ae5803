package model

import "slices"

// Workers describes similar processes that ran tests side by side. Each worker includes its descendants.
type Workers struct {
	Count int
	Label string
	// Each is a worker's average memory at their peak, and Base is the rest of the job's memory at that time.
	Base, Each uint64
}

// minKnownWorkerBytes rules out a harness's workers that ran no test, such as those in which Jest scans files.
const minKnownWorkerBytes = 12 << 20

// workers tracks a job's workers. A worker is a process whose program is known to be
// one, or else a process that sets marks and has no descendant that does.
type workers struct {
	live map[*scope]bool
	// atPeak is the workers that were alive at the peak, which is the moment with the highest score.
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

// updateWorkerPeaks records the workers' memory in each job that is at a new peak.
// That visits every process, so it waits until the score has risen by 1%.
func (m *Model) updateWorkerPeaks(jobs []*Job) {
	for job := range openJobs(jobs) {
		w := &job.workers
		// Each further worker adds a tenth. Of two moments with similar memory, the one with more workers says more.
		score := job.Memory() / 10 * uint64(len(w.live)+9)
		if len(w.live) < 2 || score <= w.peakScore+w.peakScore/100 {
			continue
		}
		*w = workers{live: w.live, atPeak: w.atPeak[:0], peakScore: score, jobMemory: job.Memory()}
		for s := range w.live {
			w.atPeak = append(w.atPeak, s)
			w.workerMemory += s.ledger.InFiles()
		}
		// Each worker's own ledger would count the pages that forked workers share. The job's counts them once.
		isWorker := func(s *scope) bool { return w.live[s] }
		for _, p := range m.live {
			if p.isFirstInSpace() && slices.ContainsFunc(p.live.scopes, isWorker) {
				w.workerMemory += p.live.space.CountedIn(job.ledger)
			}
		}
	}
}

// view returns nil unless the workers are similar: they run one program, and the
// lowest of their peaks is at least half of the highest.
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
	if wereIdle || slices.Min(peaks) < slices.Max(peaks)/2 {
		return nil
	}
	return &Workers{Count: len(peaks), Label: first.Label(), Base: w.jobMemory - total, Each: each}
}
