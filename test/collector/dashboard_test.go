package collector_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/reporttest"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
	"github.com/brood/brood/internal/testkit/otlptest"
)

const mib = reporttest.MiB

type dashboard struct {
	Panels []struct {
		Title   string
		Targets []struct {
			Expr, LegendFormat string
			Range              bool
		}
	}
	Templating struct {
		List []struct{ Name, Type, Query string }
	}
}

// job returns a run that has used 5 s of CPU, lost 2 s, and retried one test, on a runner with 1,000 MiB left.
func job(project, name string, ended time.Time, seconds int, peak uint64) *report.Report {
	r := reporttest.Starved()
	r.Job.Name = name
	r.Job.CI = &report.CI{System: "github", Project: project, Run: ended.String(), Commit: ended.String()}
	r.Job.Duration = report.Millis(1000 * seconds)
	r.Job.StartedAt = ended.Add(-r.Job.Duration.Duration())
	r.Host.Name = "runner of " + ended.String()
	r.Host.RoomBytes = new(uint64(1000 * mib))
	r.Totals.Timing = reporttest.Timing(5000, 4000, 2000, report.Starved)
	reporttest.SetPeak(r, peak, peak, peak)
	return r
}

// sendFleet sends 15 jobs that have ended in the hour from start.
func sendFleet(t *testing.T, start time.Time) {
	save := func(r *report.Report) string {
		return broodtest.WriteReport(t, r, filepath.Join(t.TempDir(), "report.json"))
	}
	// The latest is sent first, so that the others come out of order.
	latest := job("shop", "e2e", start.Add(35*time.Minute), 100, 300)
	latest.Job.Shard = &report.Shard{Index: 1, Total: 4}
	paths := []string{save(latest)}
	sendReport(t, paths[0])
	testkit.Eventually(t, "the first job", func() bool { return countRuns(t) == 1 })

	// Three runs of four shards end within a second. The heaviest is neither the first nor the last.
	for run, extra := range []int{0, 100, 50} {
		for shard := 1; shard <= 4; shard++ {
			ended := start.Add(15*time.Minute + time.Duration(run)*300*time.Millisecond)
			r := job("shop", "e2e", ended, 60+shard+extra, uint64(100*shard+extra))
			r.Job.Shard = &report.Shard{Index: shard, Total: 4}
			paths = append(paths, save(r))
		}
	}
	failed := job("api", "unit", start.Add(25*time.Minute), 30, 900)
	failed.Job.Status = new(1)
	failed.Totals.Leaked = 3
	failed.Totals.OOMKilled = 2
	killed := job("", "local", start.Add(45*time.Minute), 20, 50)
	killed.Job.Status = nil
	killed.Job.Open = true
	killed.Totals.Timing = report.Timing{}
	paths = append(paths, save(failed), save(killed))

	// Each is sent twice, which must count once.
	for range 2 {
		var runners sync.WaitGroup
		for _, path := range paths {
			runners.Go(func() { sendReport(t, path) })
		}
		runners.Wait()
	}
	// The exporter keeps the order, so this one shows that all have been written.
	sendReport(t, save(job("last", "last", time.Now(), 1, 1)))
	testkit.Eventually(t, "the last job", func() bool {
		return len(query(t, `brood_job_runs{brood_project="last"}`, "", time.Now())) > 0
	})
}

func countRuns(t *testing.T) float64 {
	return query(t, "sum(count_over_time(brood_job_runs[1d]))", "", time.Now())[""]
}

// wantOfAll is what each panel shows of the whole fleet, in steps of ten minutes.
var wantOfAll = map[string]map[string]float64{
	"Runs": {"": 15}, "Failed runs": {"": 1}, "CPU time": {"": 70}, "OOM kills": {"": 2}, "Leaked processes": {"": 3},
	"Incomplete runs": {"": 1},
	"Peak memory": {
		"shop e2e @20": 500 * mib, "shop e2e @40": 300 * mib, "api unit @30": 900 * mib, " local @50": 50 * mib,
	},
	"Peak memory, of what the runner had left": {
		"shop e2e @20": 0.5, "shop e2e @40": 0.3, "api unit @30": 0.9, " local @50": 0.05,
	},
	"Duration":                    {"shop e2e @20": 164, "shop e2e @40": 100, "api unit @30": 30, " local @50": 20},
	"Time lost waiting for a CPU": {"shop e2e @20": 2, "shop e2e @40": 2, "api unit @30": 2},
	"Runs by result":              {"success @20": 12, "failure @30": 1, "success @40": 1, "unknown @50": 1},
	"Most CPU time":               {"shop e2e": 65, "api unit": 5},
	"Most flaky tests":            {"shop e2e": 13, "api unit": 1, " local": 1},
	"Most leaked processes":       {"api unit": 3},
}

func TestDashboard(t *testing.T) {
	isolate(t, func(*otlptest.Receiver) {
		file, err := os.ReadFile(deploy + "brood.json")
		must(t, err)
		var d dashboard
		must(t, json.Unmarshal(file, &d))
		start := time.Now().Add(-2 * time.Hour).Truncate(time.Hour)
		sendFleet(t, start)

		if diff := cmp.Diff(wantOfAll, d.show(t, start, ".*", ".*")); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
		ofShop := d.show(t, start, "shop", "e2e")
		if runs, failed := ofShop["Runs"], ofShop["Failed runs"]; runs[""] != 13 || len(failed) != 1 || failed[""] != 0 {
			t.Errorf("shop has %v runs, of which %v failed", runs, failed)
		}
		for title, values := range d.show(t, start, "shop", "unit") {
			if len(values) > 0 {
				t.Errorf("%s shows %v for a job that does not exist", title, values)
			}
		}
		want := map[string][]string{"project": {"api", "last", "shop"}, "name": {"e2e"}}
		if diff := cmp.Diff(want, d.choices(t, "shop")); diff != "" {
			t.Errorf("the variables (-want +got):\n%s", diff)
		}
	})
}

// show runs each panel's query for the hour from start, with Grafana's variables filled in.
func (d dashboard) show(t *testing.T, start time.Time, project, name string) map[string]map[string]float64 {
	const step = "10m"
	variables := strings.NewReplacer("$project", project, "$name", name, "$__range", "1h", "$__interval", step)
	shown := map[string]map[string]float64{}
	for _, panel := range d.Panels {
		for i, target := range panel.Targets {
			title := panel.Title
			if i > 0 {
				title += fmt.Sprint(" ", i+1)
			}
			if expr := variables.Replace(target.Expr); target.Range {
				shown[title] = queryRange(t, expr, target.LegendFormat, start, step)
			} else {
				shown[title] = query(t, expr, target.LegendFormat, start.Add(time.Hour))
			}
		}
	}
	return shown
}

var labelValues = regexp.MustCompile(`^label_values\((.+), (\w+)\)$`)

// choices returns the values that each variable offers.
func (d dashboard) choices(t *testing.T, project string) map[string][]string {
	choices := map[string][]string{}
	for _, variable := range d.Templating.List {
		if variable.Type != "query" {
			continue
		}
		call := labelValues.FindStringSubmatch(strings.ReplaceAll(variable.Query, "$project", project))
		if call == nil {
			t.Fatalf("cannot run %s", variable.Query)
		}
		choices[variable.Name] = ask[[]string](t, "label/"+call[2]+"/values", url.Values{"match[]": {call[1]}})
	}
	return choices
}
