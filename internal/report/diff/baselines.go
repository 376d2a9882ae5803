package diff

import (
	"maps"
	"slices"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// MaxBaselines is how many of a folder's reports count for each job and shard: the latest ones. So a folder that
// keeps growing takes no more memory, and its median is still that of today's code.
const MaxBaselines = 20

// series is what the runs have in common among which the latest count.
type series struct {
	place
	// ref has only the fields that say which branch a run is on.
	ref report.CI
}

func (in *Inputs) keepLatest(old *input) {
	if in.latest == nil {
		in.latest = map[series][]*input{}
	}
	ci := old.ci()
	key := series{old.place, report.CI{Branch: ci.Branch, PullRequest: ci.PullRequest, Tag: ci.Tag}}
	kept := append(in.latest[key], old)
	if len(kept) > MaxBaselines {
		slices.SortStableFunc(kept, byStart)
		kept[0].Report = nil
		kept = kept[1:]
	}
	in.latest[key] = kept
}

func byStart(a, b *input) int { return a.Job.StartedAt.Compare(b.Job.StartedAt) }

// baselines returns the old reports that count, and warns of those in folders that are of other branches. A pull
// request's own earlier runs would otherwise outvote the main branch's, and so would the new run if it lies among them.
func (in *Inputs) baselines() (baselines []*input, warnings []warning) {
	baselines = slices.DeleteFunc(slices.Clone(in.olds), func(old *input) bool { return old.Report == nil })
	isNew := func(old *input) bool {
		return old.file.Folder != "" && slices.ContainsFunc(in.news, func(now *input) bool {
			return old.place == now.place && old.Host.BootID == now.Host.BootID && old.Job.Root == now.Job.Root &&
				byStart(old, now) == 0
		})
	}
	// A folder can still be compared with itself.
	if others := slices.DeleteFunc(slices.Clone(baselines), isNew); len(others) > 0 {
		baselines = others
	}
	var runs []report.CI
	for _, old := range baselines {
		if old.file.Folder != "" {
			runs = append(runs, old.ci())
		}
	}
	branch, before := report.MainBranch(runs), len(baselines)
	baselines = slices.DeleteFunc(baselines, func(old *input) bool {
		return old.file.Folder != "" && !old.ci().IsOn(branch)
	})
	if n := before - len(baselines); n > 0 {
		warnings = append(warnings, warning{"", "the baselines are those of " + branch + "; " +
			text.Count(n, "report of another branch is", "reports of other branches are") + " left out"})
	}
	return baselines, warnings
}

// commitWarnings warns of new shards that do not belong together, as when a folder keeps an earlier run's file.
func (j *Job) commitWarnings() []warning {
	commits := map[string]bool{}
	for _, now := range j.news() {
		commits[now.ci().Commit] = true
	}
	delete(commits, "")
	if len(commits) < 2 {
		return nil
	}
	return []warning{{`"` + j.Name + `"`, " has new shards of different commits: " +
		nameSome(slices.Sorted(maps.Keys(commits)), ", ")}}
}
