package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

const mayBeMethod = ": a change may come from the way of measuring"

// A warning is a clause, and what it is about. That is empty if the clause is a whole sentence.
type warning struct{ subject, clause string }

// warnings says why the figures may not be comparable, after those that were found already.
func (d *Diff) warnings(in *Inputs, found []warning) []string {
	for _, old := range in.olds {
		if old.unfinished != "" {
			found = append(found, warning{old.name, " is left out, as its job " + old.unfinished})
		}
	}
	if d.Baselines == 0 {
		found = append(found, warning{"", noBaseline})
	}
	for _, j := range d.Jobs {
		if d.Baselines > 0 {
			found = append(found, j.pairingWarnings()...)
		}
		reports := slices.Concat(j.baselines(), j.news())
		found = slices.Concat(found, j.commitWarnings(), evidenceWarnings(reports), methodWarnings(reports), j.markWarnings())
	}
	return mergeAlike(found)
}

// mergeAlike gives one line to a warning that holds for many reports, so that a pipeline's warnings fit a screen.
func mergeAlike(found []warning) []string {
	counts := map[string]int{}
	for _, w := range found {
		counts[w.clause]++
	}
	lines := []string{}
	for _, w := range found {
		switch count := counts[w.clause]; {
		case count == 0:
		case w.subject == "":
			lines, counts[w.clause] = append(lines, w.clause), 0
		case count <= 2:
			lines = append(lines, w.subject+w.clause)
		default:
			lines, counts[w.clause] = append(lines, fmt.Sprintf("%s%s (and likewise %d more)", w.subject, w.clause, count-1)), 0
		}
	}
	return lines
}

// pairingWarnings says where a report is not compared with its own job and shard.
func (j *Job) pairingWarnings() (found []warning) {
	if j.Baselines == 0 {
		return []warning{{`"` + j.Name + `"`, " has no baseline"}}
	}
	if j.isResharded {
		found = append(found, warning{`"` + j.Name + `"`, fmt.Sprintf(" had %s, and now has %d",
			text.Count(j.olds[0][0].place.shard.Total, "shard", "shards"), j.pairs[0].after.place.shard.Total)})
	}
	for _, p := range j.pairs {
		if p.Baselines == 0 {
			found = append(found, warning{p.after.place.String(), " has no baseline"})
		}
		// Shards of a folder's job differ on purpose, and the table of shards says so.
		isOther := func(old *input) bool {
			isChosen := old.file.Folder == "" && p.after.file.Folder == ""
			return old.place.job != j.Name || isChosen && old.hasIdentity && p.after.hasIdentity && old.place != p.after.place
		}
		if i := slices.IndexFunc(p.before, isOther); i >= 0 {
			old := p.before[i]
			found = append(found, warning{"", fmt.Sprintf("the names differ: %s is of %s, and %s of %s",
				old.name, old.place, p.after.name, p.after.place)})
		}
	}
	return found
}

// evidenceWarnings says what each report may have missed.
func evidenceWarnings(reports []*input) (found []warning) {
	var sources []string
	for _, r := range reports {
		if source := cmp.Or(r.Source, "unknown"); !slices.Contains(sources, source) {
			sources = append(sources, source)
		}
	}
	if len(sources) > 1 {
		found = append(found, warning{"", "the sources differ, " + strings.Join(sources, " and then ") + mayBeMethod})
	}
	for _, r := range reports {
		if !r.Evidence.Complete {
			found = append(found, warning{r.name, "'s evidence is incomplete: " + r.Evidence.Why()})
		}
		if r.Job.MissesContainers() {
			found = append(found, warning{r.name, "'s job " + r.Job.UncountedWork()})
		}
		if how := r.Unfinished(); how != "" {
			found = append(found, warning{r.name, "'s job " + how})
		}
	}
	return found
}

func isCounted(r *report.Report) bool { return r.HasMemory() && r.Resolution.Memory == report.Counted }

func isSampled(r *report.Report) bool { return r.HasMemory() && !isCounted(r) }

// methodWarnings says how the reports differ in what they measured. A gate can
// still pass then, if the ranges decide it.
func methodWarnings(reports []*input) (found []warning) {
	anyCounted := anyOf(reports, isCounted)
	anyMemory := anyOf(reports, (*report.Report).HasMemory)
	anyDocker := anyOf(reports, func(r *report.Report) bool {
		return slices.ContainsFunc(r.Containers, func(c report.Container) bool { return c.Engine != report.Podman })
	})
	for _, r := range reports {
		if anyMemory && !r.HasMemory() {
			found = append(found, warning{r.name, " lacks the peak with shared memory" + mayBeMethod})
		}
		if anyCounted && isSampled(r.Report) {
			found = append(found, warning{r.name, " only sampled copied pages and shared memory" + mayBeMethod})
		}
		if anyDocker && r.Job.ContainerTracking == "" {
			found = append(found, warning{r.name, " did not count Docker's containers" + mayBeMethod})
		}
	}
	return found
}

// markWarnings warns of marks that only some of the old runs have.
func (j *Job) markWarnings() []warning {
	runs := j.Baselines
	for _, shard := range j.olds {
		runs = min(runs, len(shard))
	}
	partial := slices.DeleteFunc(slices.Clone(j.marks), func(m *markChange) bool {
		return len(m.olds) == 0 || len(m.olds) >= runs
	})
	if len(partial) == 0 {
		return nil
	}
	return []warning{{"", "the old reports have different " + nounFor(partial).Many + ": " +
		text.Count(len(partial), "is", "are") + " missing from some, and compared with the rest"}}
}
