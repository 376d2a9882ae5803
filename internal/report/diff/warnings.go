package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

const (
	polling        = "procfs"
	unlikeEvidence = "the evidence is incomplete or not alike"
)

// reports returns the baselines and then the new one.
func (d *Diff) reports() []*report.Report { return append(slices.Clone(d.before), d.after) }

// nameOf names one of [Diff.reports] by its place.
func (d *Diff) nameOf(i int) string {
	switch {
	case i == len(d.before):
		return "the new report"
	case len(d.before) == 1:
		return "the old report"
	}
	return fmt.Sprint("old report ", i+1)
}

// evidenceWarnings returns the reasons why no gate can pass on the reports.
func (d *Diff) evidenceWarnings() []string {
	found := []string{}
	var sources []string
	for _, r := range d.reports() {
		sources = append(sources, cmp.Or(r.Source, "unknown"))
	}
	if sources = slices.Compact(sources); len(sources) > 1 {
		found = append(found, "the sources differ, "+strings.Join(sources, " and then ")+": a change may come from the way of measuring")
	}
	for i, r := range d.reports() {
		if !r.Evidence.Complete {
			found = append(found, d.nameOf(i)+"'s evidence is incomplete: "+r.Evidence.Why())
		}
		if r.Job.Open {
			found = append(found, d.nameOf(i)+"'s job was still open")
		}
		if r.Job.ContainerTracking.FallsShort() {
			found = append(found, d.nameOf(i)+"'s job "+r.Job.UncountedWork())
		}
		if how := r.Job.CutShort(); how != "" {
			found = append(found, d.nameOf(i)+"'s job "+how)
		}
	}
	return found
}

// methodWarnings says how the reports differ in what they measured. A gate can
// still pass then, if the upper bounds decide it.
func (d *Diff) methodWarnings() (found []string) {
	finest, anyContainer := uncounted, false
	for _, r := range d.reports() {
		finest = max(finest, precisionOf(r))
		anyContainer = anyContainer || slices.ContainsFunc(r.Containers, func(c report.Container) bool { return c.Engine != report.Podman })
	}
	for i, r := range d.reports() {
		if own := precisionOf(r); own < finest {
			found = append(found, d.nameOf(i)+" "+own.shortfall()+": a change may come from the way of measuring")
		}
		if anyContainer && r.Job.ContainerTracking == "" {
			found = append(found, d.nameOf(i)+" did not count Docker's containers: a change may come from the way of measuring")
		}
	}
	return found
}

// markWarnings tells of marks that some baselines have and others lack.
func markWarnings(old []figures) []string {
	counts, uneven := map[string]int{}, 0
	for _, marks := range old {
		for name := range marks.byName {
			counts[name]++
		}
	}
	for _, count := range counts {
		if count < len(old) {
			uneven++
		}
	}
	if uneven == 0 {
		return nil
	}
	return []string{"the old reports have different marks: " + text.Count(uneven, "is", "are") + " missing from some, and compared with the rest"}
}

// precision ranks the ways in which copied pages and shared memory are measured.
type precision int

const (
	uncounted precision = iota
	sampled
	counted
)

func precisionOf(r *report.Report) precision {
	switch r.Resolution.Memory {
	case "":
		return uncounted
	case report.Counted:
		return counted
	}
	return sampled
}

// shortfall says what a report of less than full precision left out.
func (p precision) shortfall() string {
	if p == uncounted {
		return "did not count copied pages or shared memory"
	}
	return "only sampled copied pages and shared memory"
}
