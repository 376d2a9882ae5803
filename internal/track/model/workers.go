package model

import "slices"

// Workers is like processes that ran tests side by side, each with its descendants.
type Workers struct {
	Count int
	Label string
	// Base is the rest of the job's memory, and Each their average, at the heaviest moment.
	Base, Each uint64
}

// leastKnownWorker rules out a harness's workers that ran no test, such as those in which Jest scans files.
const leastKnownWorker = 12 << 20

// workers follows a job's workers. A worker is a program that is known to be one,
// or else a process that sets marks and has no descendant that does.
type workers struct {
	live map[*scope]bool
	// heaviest is who ran at the moment with the highest score, when they held so
	// much of the job's memory.
	heaviest      []*scope
	held, of, top uint64
}

// noteWorker gives a known worker its scope, so that it counts without marks too.
func (m *Model) noteWorker(p *process) {
	if p.program.IsWorker() && !p.run.inherited && p.run.execed && p.isInOpenJob() {
		m.scopeOf(p, nil)
	}
}

// startWorking makes a new scope a worker, in place of the scopes around it.
func (s *scope) startWorking(around []*scope) {
	if slices.ContainsFunc(around, func(outer *scope) bool { return outer.caller.program.IsWorker() }) {
		return // It is something that a test has started.
	}
	for job := range openJobs(s.caller.run.jobs) {
		if job.workers.live == nil {
			job.workers.live = map[*scope]bool{}
		}
		for _, outer := range around {
			delete(job.workers.live, outer)
		}
		job.workers.live[s] = true
	}
}

func (p *process) stopWorking() {
	if s := p.ownScope(); s != nil {
		for job := range openJobs(p.run.jobs) {
			delete(job.workers.live, s)
		}
	}
}

// weighWorkers notes what the workers hold, if this is their heaviest moment so far.
// That walks every process, so it waits for the score to rise by a hundredth.
func (m *Model) weighWorkers(jobs []*Job) {
	for job := range openJobs(jobs) {
		w, memory := &job.workers, job.ledger.now.Memory
		// Of two moments that are nearly as heavy, the one with more workers says more.
		score := memory / 10 * uint64(len(w.live)+9)
		if len(w.live) < 2 || score <= w.top+w.top/100 {
			continue
		}
		w.heaviest, w.held, w.of, w.top = w.heaviest[:0], 0, memory, score
		for s := range w.live {
			w.heaviest = append(w.heaviest, s)
			w.held += s.ledger.made
		}
		// The job's shares count a page once that forked workers have from their parent.
		for _, p := range m.live {
			sh := p.run.space.shareIn(&job.ledger)
			if sh != nil && p.run.space.processes[0] == p && slices.ContainsFunc(p.run.scopes, func(s *scope) bool { return w.live[s] }) {
				w.held += sh.counted() + sh.mapped
			}
		}
	}
}

// view returns nil unless the workers are alike: they run one program, and
// the lightest has peaked at half of the heaviest or more.
func (w *workers) view() *Workers {
	if len(w.heaviest) == 0 {
		return nil
	}
	label := w.heaviest[0].caller.program.Label()
	var peaks []uint64
	for _, s := range w.heaviest {
		if s.caller.program.Label() != label {
			return nil
		}
		peaks = append(peaks, max(s.most, s.ledger.peak.Memory))
	}
	held := min(w.held, w.of)
	each := held / uint64(len(peaks))
	if each == 0 || each < leastKnownWorker && w.heaviest[0].caller.program.IsWorker() || slices.Min(peaks) < slices.Max(peaks)/2 {
		return nil
	}
	return &Workers{Count: len(peaks), Label: label, Base: w.of - held, Each: each}
}
