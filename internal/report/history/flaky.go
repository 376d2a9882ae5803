package history

import (
	"cmp"
	"slices"
)

// flaky returns the tests that have failed and passed in one run, or at one commit. All branches and attempts count.
func (j *jobData) flaky() []Flaky {
	all := []Flaky{}
	for _, m := range j.marks {
		if len(m.failures) == 0 {
			continue
		}
		if found := j.flakinessOf(m); found.Failures > 0 {
			all = append(all, found)
		}
	}
	slices.SortFunc(all, func(a, b Flaky) int {
		return cmp.Or(b.FlakyRuns-a.FlakyRuns, b.Failures-a.Failures, cmp.Compare(a.Mark, b.Mark))
	})
	return all
}

// code is equal for two reports that are known to have run the same code in the same way.
type code struct {
	commit, arch string
	// report is set if the commit is unknown.
	report *entry
}

func (e *entry) code() code {
	if e.ci.Commit == "" {
		return code{report: e}
	}
	return code{commit: e.ci.Commit, arch: e.setup.arch}
}

func (j *jobData) flakinessOf(m *markData) Flaky {
	hasPassed := map[code]bool{}
	for _, f := range m.failures {
		hasPassed[j.entries[f.entry].code()] = false
	}
	runs := map[*run]bool{}
	for s := range m.samples() {
		e := j.entries[s.entry()]
		if e.run == nil {
			continue
		}
		runs[e.run] = true
		if _, hasFailed := hasPassed[e.code()]; hasFailed && s.passed() {
			hasPassed[e.code()] = true
		}
	}
	found := Flaky{Mark: m.name, Runs: len(runs)}
	clear(runs)
	var last *entry
	for _, f := range m.failures {
		e := j.entries[f.entry]
		if e.run == nil || !hasPassed[e.code()] {
			continue
		}
		runs[e.run] = true
		found.Failures += f.tries
		found.Starved += f.starved
		found.NotStarved += f.notStarved
		if last == nil || e.started.After(last.started) {
			last = e
			found.LastCommit, found.LastFile = orNil(e.ci.Commit), e.path
		}
	}
	found.FlakyRuns = len(runs)
	return found
}
