package history

import "slices"

// hint is a step in a related series with less noise. It shows a step that noise would hide or misplace.
type hint struct {
	run            int
	amount, chance float64
	isExact        bool
	// mustMatter asks that the series' own rise reaches the threshold too.
	mustMatter bool
}

// hintsFrom returns the hints for each figure of the job. It takes the findings of the marks, the largest first.
// A test's step is much larger against the test's noise than the same amount is against the job's.
func hintsFrom(found []finding) map[Figure][]hint {
	hints := map[Figure][]hint{}
	for _, f := range found {
		// A test's growth says nothing of the job's peak, which another test may set.
		isNew := !slices.ContainsFunc(hints[f.Figure], func(h hint) bool { return h.run == f.toRun })
		if !f.isCreep && !f.Figure.IsMemory() && isNew {
			hints[f.Figure] = append(hints[f.Figure], hint{run: f.toRun, amount: f.After - f.Before, isExact: f.isExact})
		}
	}
	return hints
}

// follow adds the step of a hint that is large enough to matter, if the series has risen by at least half as much.
// It replaces a step nearby whose position is in doubt.
func (s *series) follow(h hint, steps []step) []step {
	at, _ := slices.BinarySearch(s.runs, h.run)
	others := slices.DeleteFunc(slices.Clone(steps), func(other step) bool {
		// A jump in the runner's speed can draw a step to the wrong run, so only one that is clear of drift stays.
		isInDoubt := !other.isHinted && !s.isExact(other, other.noise) && (h.isExact || !other.isExact)
		return other.after > other.before && max(other.at-at, at-other.at) <= reach && isInDoubt
	})
	i, _ := slices.BinarySearchFunc(others, at, func(other step, at int) int { return other.at - at })
	from, to := 0, len(s.scaled)
	if i > 0 {
		from = others[i-1].at
	}
	if i < len(others) {
		to = others[i].at
	}
	if at-from < minStretch || to-at < minStretch {
		return steps
	}
	found := step{
		at: at, before: median(s.scaled[max(from, at-window):at]), after: median(s.scaled[at:min(to, at+window)]),
		chance: h.chance, isExact: h.isExact, isHinted: true,
	}
	before, after := s.limit.unscale(found.before), s.limit.unscale(found.after)
	if !s.limit.isReached(before, before+h.amount) || after-before < h.amount/2 ||
		h.mustMatter && !s.limit.isReached(before, after) {
		return steps
	}
	return slices.Insert(others, i, found)
}

// speedFilter takes the runner's speed out of a test's CPU time. The same work can take a fifth longer while the host's
// other guests are busy, but then the rest of the job does too.
type speedFilter struct {
	timeline []Run
	filtered series
}

// hints takes a prepared series of a test.
func (f *speedFilter) hints(s *series) (hints []hint) {
	if s.figure != CPU || !s.matters(slices.Min(s.smoothed), slices.Max(s.smoothed)) {
		return nil
	}
	filtered := &f.filtered
	filtered.reset(CPU)
	var sumOfRests float64
	for i, run := range s.runs {
		whole := &f.timeline[run]
		if rest := valueOf(whole.CPU) - s.values[i]; whole.LeftOut == nil && rest >= s.limit.amount {
			filtered.add(run, s.values[i]/rest)
			sumOfRests += rest
		}
	}
	for i := range filtered.values {
		filtered.values[i] *= sumOfRests / float64(len(filtered.values))
	}
	// The rest of a job with many tests can be noisier than one test.
	const mostNoise = 1.25
	if !filtered.prepare() || jitter(filtered.scaled) > mostNoise*jitter(s.scaled) {
		return nil
	}
	found, _ := filtered.search()
	for _, step := range found {
		if !step.isCreep {
			// The rest of the job may have shrunk instead.
			hints = append(hints, hint{
				run: step.toRun, amount: step.After - step.Before, chance: step.chance, isExact: step.isExact, mustMatter: true,
			})
		}
	}
	return hints
}
