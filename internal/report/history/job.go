package history

import (
	"cmp"
	"math"
	"slices"

	"github.com/brood/brood/internal/report"
)

// maxChance is how likely noise alone may be to sort a series as well as a finding does.
const maxChance = 0.051

func (j *jobData) history(branch string) *Job {
	runs := j.joinRuns()
	cis := make([]report.CI, len(runs))
	for i, r := range runs {
		cis[i] = r.first.ci
	}
	branch = cmp.Or(branch, report.MainBranch(cis))
	job := &Job{
		Name: j.name, Project: orNil(j.project), Branch: orNil(branch), Runs: len(runs),
		Changes: []Change{}, Creeping: []Creep{}, Setups: []string{}, Timeline: []Run{}, Flaky: j.flaky(),
	}
	var timeline []*run
	setups := map[string]int{}
	for _, r := range runs {
		if !r.first.ci.IsOn(branch) {
			continue
		}
		key, words := r.setups()
		if _, isKnown := setups[key]; !isKnown {
			setups[key] = len(job.Setups)
			job.Setups = append(job.Setups, words)
		}
		r.position, r.setup = len(timeline), setups[key]
		timeline = append(timeline, r)
		job.Timeline = append(job.Timeline, r.document())
	}
	models := modelFilter{timeline: timeline}
	inMarks := models.filter(j.searchMarks(job))
	found := models.filter(job.searchTotals(timeline, hintsFrom(inMarks)))
	slices.SortStableFunc(found, func(a, b finding) int { return a.toRun - b.toRun })
	for _, f := range slices.Concat(found, inMarks) {
		job.add(f)
	}
	doubts := slices.DeleteFunc([]string{job.recent(), models.doubt}, func(doubt string) bool { return doubt == "" })
	job.Doubt = orNil(cmp.Or(doubts...))
	job.Warnings = append(doubts, job.warnings(timeline)...)
	return job
}

// searchTotals searches the figures of the whole job, and keeps their trends.
func (j *Job) searchTotals(timeline []*run, hints map[Figure][]hint) (found []finding) {
	bySetup := make([][]*run, len(j.Setups))
	for i, r := range timeline {
		if j.Timeline[i].LeftOut == nil {
			bySetup[r.setup] = append(bySetup[r.setup], r)
			j.ComparedRuns++
		}
	}
	var s series
	for _, figure := range []Figure{PeakMemory, PeakPrivate, CPU, Duration} {
		trend := &Trend{Figure: figure}
		for _, runs := range bySetup {
			s.reset(figure)
			for _, r := range runs {
				if figure != PeakPrivate || math.IsNaN(r.figure(PeakMemory)) {
					s.add(r.position, r.figure(figure))
				}
			}
			inSetup, isSearched := trend.add(&s, func(*series) []hint { return hints[figure] })
			found = append(found, inSetup...)
			j.Searched = j.Searched || isSearched
		}
		if len(trend.Runs) > 0 {
			trend.sort()
			j.Trends = append(j.Trends, trend)
		}
	}
	return join(slices.DeleteFunc(found, func(f finding) bool { return f.chance > maxChance }))
}

// add searches the series of one setup, and adds it to the trend.
func (t *Trend) add(s *series, hints func(*series) []hint) (found []finding, isSearched bool) {
	t.Runs, t.Values = append(t.Runs, s.runs...), append(t.Values, s.values...)
	if !s.prepare() {
		return nil, false
	}
	found, levels := s.search(hints(s)...)
	t.Levels = append(t.Levels, levels...)
	for i := range found {
		found[i].Trend = t
	}
	return found, true
}

// sort puts the values of all setups into the order of time.
func (t *Trend) sort() {
	byRun := make(map[int]float64, len(t.Runs))
	for i, run := range t.Runs {
		byRun[run] = t.Values[i]
	}
	slices.Sort(t.Runs)
	t.Runs = slices.Compact(t.Runs)
	t.Values = t.Values[:len(t.Runs)]
	for i, run := range t.Runs {
		t.Values[i] = byRun[run]
	}
}

func (j *Job) add(f finding) {
	if f.isCreep {
		j.Creeping = append(j.Creeping, Creep{Rise: f.Rise, FirstRun: f.fromRun, LastRun: f.toRun})
		return
	}
	j.Changes = append(j.Changes, Change{
		Rise: f.Rise, Run: f.toRun, PreviousRun: f.fromRun, Exact: f.isExact,
		Commit: j.Timeline[f.toRun].Commit, PreviousCommit: j.Timeline[f.fromRun].Commit,
	})
}
