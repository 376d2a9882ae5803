package diff

import (
	"cmp"
	"fmt"

	"github.com/brood/brood/internal/report"
)

// evidenceWarnings returns the reasons why no gate can pass on two reports.
func evidenceWarnings(before, after *report.Report) []string {
	found := []string{}
	if before.Source != after.Source {
		found = append(found, fmt.Sprintf("the sources differ, %s and then %s: a change may come from the way of measuring",
			cmp.Or(before.Source, "unknown"), cmp.Or(after.Source, "unknown")))
	}
	for i, r := range []*report.Report{before, after} {
		age := []string{"old", "new"}[i]
		if !r.Evidence.Complete {
			found = append(found, "the "+age+" report's evidence is incomplete: "+r.Evidence.Why())
		}
		if r.Job.Open {
			found = append(found, "the "+age+" report's job was still open")
		}
		if how := r.Job.CutShort(); how != "" {
			found = append(found, "the "+age+" report's job "+how)
		}
	}
	return found
}

// methodWarnings says how the reports differ in what they measured. A gate can
// still pass then, if the upper bounds decide it.
func methodWarnings(before, after *report.Report) []string {
	coarse, age := before, "old"
	switch cmp.Compare(precisionOf(before), precisionOf(after)) {
	case 0:
		return nil
	case 1:
		coarse, age = after, "new"
	}
	return []string{"the " + age + " report " + precisionOf(coarse).shortfall() + ": a change may come from the way of measuring"}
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
