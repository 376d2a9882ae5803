package run

import (
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/brood/brood/internal/leak"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/gate"
	"github.com/brood/brood/internal/report/reporttest"
	"github.com/brood/brood/internal/testkit"
)

func TestAContainerThatCannotBeInspectedIsNeitherPassedNorStopped(t *testing.T) {
	testkit.ServeDocker(t, func(w http.ResponseWriter, r *http.Request) {
		if path.Base(path.Dir(r.URL.Path)) == "removed" {
			http.NotFound(w, r)
		} else {
			http.Error(w, "hunter2", http.StatusInternalServerError)
		}
	})
	for _, c := range []struct {
		seen                 report.Container
		unconfirmed, stopped bool
	}{
		{report.Container{ID: "removed", Started: true}, false, false},
		{report.Container{ID: "only-entered"}, false, false},
		{report.Container{ID: "kept", Started: true, Kept: true}, false, false},
		{report.Container{ID: "ended", Started: true}, true, false},
		{report.Container{ID: "first-run", Started: true, Leaked: true}, false, true},
		{report.Container{ID: "later-run", Started: true, Leaked: true, Restarts: 1}, true, false},
	} {
		t.Run(c.seen.ID, func(t *testing.T) {
			r := reporttest.Clean()
			c.seen.Engine = report.Docker
			r.Containers = []report.Container{c.seen}
			addDockerFacts(t.Context(), r, true)
			warned := slices.ContainsFunc(r.Warnings, func(w string) bool {
				return strings.Contains(w, "500") && !strings.Contains(w, "hunter2")
			})
			if r.Containers[0].Unconfirmed != c.unconfirmed || warned != c.unconfirmed {
				t.Errorf("got %+v, and the warnings %q", r.Containers[0], r.Warnings)
			}
			gate.Limits{FailOnLeak: true}.Judge(r)
			if (r.Gates[0].Verdict == report.Passed) == (c.unconfirmed || c.seen.Leaked) {
				t.Errorf("got %+v", r.Gates[0])
			}
			plan, err := leak.NewPlan(t.Context(), r)
			if err != nil || (len(plan.ContainersToStop()) == 1) != c.stopped {
				t.Errorf("the plan is %+v, %v", plan, err)
			}
		})
	}
}
