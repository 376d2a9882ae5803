package history_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/history"
	"github.com/brood/brood/internal/report/reporttest"
)

const mib = reporttest.MiB

// runs returns n runs that an edit has changed. Run i is of the commit "ci".
func runs(n int, edit func(i int, r *report.Report)) (all []*report.Report) {
	for i := range n {
		r := reporttest.Run(i)
		edit(i, r)
		all = append(all, r)
	}
	return all
}

func setMemory(r *report.Report, mebibytes float64) {
	*r.Totals.PeakMemoryBytes = uint64(mebibytes * mib)
}

// collect adds the reports in a random order, which must not matter.
func collect(branch string, reports []*report.Report) *history.History {
	var c history.Collector
	for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(len(reports)) {
		c.Add(fmt.Sprint(i, ".json"), reports[i])
	}
	return c.History(branch, nil)
}

func onlyJob(t *testing.T, reports []*report.Report) *history.Job {
	t.Helper()
	h := collect("", reports)
	if len(h.Jobs) != 1 {
		t.Fatalf("there are %d jobs", len(h.Jobs))
	}
	return h.Jobs[0]
}

// findings returns a phrase such as "cart grew_bytes c9" for each step, and "cart grew_bytes creeps" for each creep.
func findings(job *history.Job) (found []string) {
	add := func(r history.Rise, when string) {
		if r.Mark != nil {
			found = append(found, fmt.Sprint(*r.Mark, " ", r.Figure, " ", when))
		} else {
			found = append(found, fmt.Sprint(r.Figure, " ", when))
		}
	}
	for _, c := range job.Changes {
		add(c.Rise, commitOf(c))
	}
	for _, c := range job.Creeping {
		add(c.Rise, "creeps")
	}
	slices.Sort(found)
	return found
}

func commitOf(c history.Change) string {
	if c.Commit == nil {
		return fmt.Sprint("run ", c.Run)
	}
	return *c.Commit
}

func expectFindings(t *testing.T, job *history.Job, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, findings(job)); diff != "" {
		t.Errorf("the findings (-want +got):\n%s", diff)
	}
}

func expectWarning(t *testing.T, job *history.Job, want string) {
	t.Helper()
	if all := strings.Join(job.Warnings, "\n"); !strings.Contains(all, want) {
		t.Errorf("the warnings lack %q:\n%s", want, all)
	}
}

// from returns one value before run at, and another from then on.
func from(at, i int, before, after float64) float64 {
	if i < at {
		return before
	}
	return after
}
