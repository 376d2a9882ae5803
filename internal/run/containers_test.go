package run

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/brood/brood/internal/leak"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/build"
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
			addDockerFacts(t.Context(), r, closedJob{justClosed: true})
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

func TestWhatOnlyDockerShowsToBeNoLeak(t *testing.T) {
	const running = `{"Name": "/%s", "State": {"Running": true}, "Config": {"Image": %q, "Labels": {%s}}}`
	const session = `"org.testcontainers.session-id": "%s"`
	known := map[string]string{
		"labelled":                fmt.Sprintf(running, "a", "x", `"org.testcontainers.ryuk": "true"`),
		"mirrored":                fmt.Sprintf(running, "b", "mirror.test/testcontainers/ryuk:0.14.0", ""),
		"left-to-ryuk":            fmt.Sprintf(running, "c", "x", fmt.Sprintf(session, "one")),
		"ryuk-is-off":             fmt.Sprintf(running, "d", "x", fmt.Sprintf(session, "two")),
		"older":                   fmt.Sprintf(running, "db", "x", ""),
		"testcontainers-ryuk-one": fmt.Sprintf(running, "testcontainers-ryuk-one", "x", ""),
	}
	testkit.ServeDocker(t, func(w http.ResponseWriter, r *http.Request) {
		if answer, ok := known[path.Base(path.Dir(r.URL.Path))]; ok {
			fmt.Fprint(w, answer)
		} else {
			http.NotFound(w, r)
		}
	})
	for name, c := range map[string]struct {
		id        string
		job       closedJob
		besideOwn bool // the job has a Ryuk of its own
		want      bool
	}{
		"Ryuk by its label":              {id: "labelled", want: true},
		"Ryuk by its image":              {id: "mirrored", want: true},
		"Ryuk of an aborted job":         {id: "labelled", job: closedJob{isAborted: true}, want: true},
		"left to another job's Ryuk":     {id: "left-to-ryuk", want: true},
		"left to Ryuk by an aborted job": {id: "left-to-ryuk", job: closedJob{isAborted: true}},
		"a session without Ryuk":         {id: "ryuk-is-off", besideOwn: true},
		"no session, beside Ryuk":        {id: "older", besideOwn: true},
		"removed by Ryuk a moment ago":   {id: "removed", besideOwn: true, want: true},
		"removed without Ryuk":           {id: "removed"},
		"kept by a name of Docker's":     {id: "older", job: closedJob{keep: []string{"db"}}, want: true},
	} {
		r := reporttest.Clean()
		p := &r.Processes[len(r.Processes)-1]
		p.Exit, p.Leaked, p.Container = nil, true, c.id
		r.Totals.Leaked = 1
		r.Leaks = []report.Leak{{Root: p.ID, Members: []string{p.ID}}}
		r.Containers = []report.Container{{ID: c.id, Engine: report.Docker, Started: true, Leaked: true}}
		if c.besideOwn {
			r.Containers = append(r.Containers, report.Container{ID: "labelled", Engine: report.Docker, Started: true})
		}
		build.WarnAboutUnmatchedKeep(r, c.job.keep)
		addDockerFacts(t.Context(), r, c.job)

		gate.Limits{FailOnLeak: true}.Judge(r)
		plan, err := leak.NewPlan(t.Context(), r)
		if err != nil || (r.Gates[0].Verdict == report.Passed) != c.want || (len(plan.ContainersToStop()) == 0) != c.want ||
			r.Containers[0].Kept != c.want || p.Kept != c.want || len(r.Warnings) > 0 {
			t.Errorf("%s: got %+v, %+v, %q, %v", name, r.Containers[0], r.Gates[0], r.Warnings, err)
		}
	}
}
