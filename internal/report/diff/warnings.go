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

// reports returns the baselines and then the new one.
func (d *Diff) reports() []*report.Report { return append(slices.Clone(d.before), d.after) }

// evidenceWarnings says what each report may have missed.
func (d *Diff) evidenceWarnings() (found []string) {
	var sources []string
	for _, r := range d.reports() {
		sources = append(sources, cmp.Or(r.Source, "unknown"))
	}
	sources = slices.Compact(sources)
	if len(sources) > 1 {
		found = append(found, "the sources differ, "+strings.Join(sources, " and then ")+mayBeMethod)
	}
	for i, r := range d.reports() {
		if !r.Evidence.Complete {
			found = append(found, d.names[i]+"'s evidence is incomplete: "+r.Evidence.Why())
		}
		if r.Job.MissesContainers() {
			found = append(found, d.names[i]+"'s job "+r.Job.UncountedWork())
		}
		if how := r.Unfinished(); how != "" {
			found = append(found, d.names[i]+"'s job "+how)
		}
	}
	return found
}

func isCounted(r *report.Report) bool { return r.HasMemory() && r.Resolution.Memory == report.Counted }

func isSampled(r *report.Report) bool { return r.HasMemory() && !isCounted(r) }

// methodWarnings says how the reports differ in what they measured. A gate can
// still pass then, if the ranges decide it.
func (d *Diff) methodWarnings() (found []string) {
	reports := d.reports()
	anyCounted := slices.ContainsFunc(reports, isCounted)
	anyMemory := slices.ContainsFunc(reports, (*report.Report).HasMemory)
	anyDocker := slices.ContainsFunc(reports, func(r *report.Report) bool {
		return slices.ContainsFunc(r.Containers, func(c report.Container) bool { return c.Engine != report.Podman })
	})
	for i, r := range reports {
		if anyMemory && !r.HasMemory() {
			found = append(found, d.names[i]+" lacks the peak with shared memory"+mayBeMethod)
		}
		if anyCounted && isSampled(r) {
			found = append(found, d.names[i]+" only sampled copied pages and shared memory"+mayBeMethod)
		}
		if anyDocker && r.Job.ContainerTracking == "" {
			found = append(found, d.names[i]+" did not count Docker's containers"+mayBeMethod)
		}
	}
	return found
}

// markWarnings warns of marks that only some of the baselines have.
func (d *Diff) markWarnings(old []figures) []string {
	counts := map[string]int{}
	for _, marks := range old {
		for name := range marks.byName {
			counts[name]++
		}
	}
	var partial []Named
	for name, count := range counts {
		if count < len(old) {
			partial = append(partial, Named{Name: name})
		}
	}
	if len(partial) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("the old reports have different %s: %s missing from some, and compared with the rest",
		d.noun(partial...).Many, text.Count(len(partial), "is", "are"))}
}
