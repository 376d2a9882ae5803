package diff

import (
	"cmp"
	"maps"
	"slices"
)

// Job is the comparison of one job, with all of its shards.
type Job struct {
	Name      string `json:"name"`
	Baselines int    `json:"baselines"`
	Totals    Totals `json:"totals"`
	// Shards is empty for a job that is not split.
	Shards []*Pair `json:"shards"`

	// pairs has each new report with its baselines, also for a job that is not split.
	pairs []*Pair
	// olds has the baselines of each old shard. They have one number of shards.
	olds [][]*input
	// isResharded says that this number differs from the new side's.
	isResharded bool
	// lacksOld and lacksNew say that a side has only some of its shards.
	lacksOld, lacksNew bool
	marks              []*markChange
}

// compareJob takes the job's baselines, of any number of shards, and its new reports, of one.
func compareJob(olds, news []*input, byShard bool) *Job {
	j := &Job{Name: news[0].place.job, Shards: []*Pair{}}
	total := news[0].place.shard.Total
	switch {
	case len(olds) == 0:
	case byShard:
		j.olds = groupByShard(olds)
		oldTotal := j.olds[0][0].place.shard.Total
		j.isResharded, j.lacksOld = oldTotal != total, len(j.olds) < oldTotal
	default:
		j.olds = [][]*input{olds}
	}
	j.lacksNew = byShard && len(news) < total
	j.Baselines = len(j.baselines())
	j.marks = compareMarks(j.baselines(), news)
	for _, now := range news {
		before := olds
		if byShard {
			before = j.baselinesFor(now)
		}
		j.pairs = append(j.pairs, comparePair(j, before, now))
	}
	if total > 1 {
		j.Shards = j.pairs
	}
	j.Totals = compareTotals(j.sides())
	return j
}

func (j *Job) baselines() []*input { return slices.Concat(j.olds...) }

func (j *Job) news() []*input {
	news := make([]*input, len(j.pairs))
	for i, p := range j.pairs {
		news[i] = p.after
	}
	return news
}

// groupByShard keeps the reports with the latest one's number of shards. Others are of older code.
func groupByShard(olds []*input) [][]*input {
	total := slices.MaxFunc(olds, byStart).place.shard.Total
	byIndex := map[int][]*input{}
	for _, old := range olds {
		if shard := old.place.shard; shard.Total == total {
			byIndex[shard.Index] = append(byIndex[shard.Index], old)
		}
	}
	var groups [][]*input
	for _, index := range slices.Sorted(maps.Keys(byIndex)) {
		groups = append(groups, byIndex[index])
	}
	return groups
}

// ownBaselines returns those of the same shard, if there are any.
func (j *Job) ownBaselines(now *input) []*input {
	if i := slices.IndexFunc(j.olds, func(group []*input) bool { return group[0].place == now.place }); i >= 0 {
		return j.olds[i]
	}
	return nil
}

// baselinesFor returns the old shard whose peak a new one can be expected to reach. That is the same shard, unless a
// heavier test has moved in from another.
func (j *Job) baselinesFor(now *input) []*input {
	chosen := j.ownBaselines(now)
	if chosen == nil && (!j.isResharded || j.lacksOld) {
		return nil
	}
	tests := map[string]bool{}
	for _, m := range now.Marks {
		tests[m.Name] = m.IsTestOrStep()
	}
	ownTests := map[string]bool{}
	heaviest := heaviestTest(chosen, func(name string) bool { ownTests[name] = true; return true })
	for _, group := range j.olds {
		moved := heaviestTest(group, func(name string) bool { return tests[name] && !ownTests[name] })
		if moved > heaviest && medianPeak(group) > medianPeak(chosen) {
			chosen = group
		}
	}
	if chosen == nil {
		// No test says which of the old shards this one takes after.
		return slices.MaxFunc(j.olds, func(a, b []*input) int { return cmp.Compare(medianPeak(a), medianPeak(b)) })
	}
	return chosen
}

// heaviestTest returns the highest peak among the tests and steps that match, or 0.
func heaviestTest(reports []*input, matches func(name string) bool) (most uint64) {
	for _, r := range reports {
		for i := range r.Marks {
			if m := &r.Marks[i]; m.IsTestOrStep() && matches(m.Name) {
				peak, _ := m.Headline()
				most = max(most, *cmp.Or(peak, new(uint64)))
			}
		}
	}
	return most
}

// medianPeak is 0 if no peak is known.
func medianPeak(reports []*input) uint64 {
	if peak := medianRange(peakBaselines(reports)); peak != nil {
		return peak.Best
	}
	return 0
}

// sides returns the old shards and the new reports whose figures can be added up and compared.
func (j *Job) sides() (olds [][]*input, news []*input) {
	if len(j.olds) == 0 || j.isResharded && (j.lacksOld || j.lacksNew) {
		return nil, j.news()
	}
	if !j.lacksOld && !j.lacksNew {
		return j.olds, j.news()
	}
	for _, now := range j.news() {
		if own := j.ownBaselines(now); own != nil {
			olds, news = append(olds, own), append(news, now)
		}
	}
	if olds == nil {
		return nil, j.news()
	}
	return olds, news
}
