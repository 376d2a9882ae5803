package report

import (
	"errors"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/diff"
	"github.com/brood/brood/internal/report/gate"
	"github.com/brood/brood/internal/testkit"
)

// stored has real reports of the released versions. The script "generate" there describes their jobs.
const stored = "../../testdata/reports/"

var releases = []string{"11a7099", "dbe4e3b"}

func load(t *testing.T, path string) *report.Report {
	t.Helper()
	r, err := report.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// runBrood returns brood's stdout, and fails the test unless its status is 0.
func runBrood(t *testing.T, args ...string) string {
	t.Helper()
	out, err := testkit.Command(t, testkit.Brood(t), args...).Output()
	if err != nil {
		t.Fatalf("brood %q: %v", args, err)
	}
	return string(out)
}

// wantContains checks that every JSON value in part is also in whole, which may have
// more fields, and more entries at the end of a list.
func wantContains(t *testing.T, path string, whole, part any) {
	t.Helper()
	switch part := part.(type) {
	case map[string]any:
		object, _ := whole.(map[string]any)
		for key, value := range part {
			if other, present := object[key]; present {
				wantContains(t, path+"."+key, other, value)
			} else {
				t.Errorf("%s.%s is lost", path, key)
			}
		}
	case []any:
		list, isList := whole.([]any)
		if !isList || len(list) < len(part) {
			t.Fatalf("%s was %v, and is %v", path, part, whole)
		}
		for i := range part {
			wantContains(t, fmt.Sprintf("%s[%d]", path, i), list[i], part[i])
		}
	default:
		if whole != part {
			t.Errorf("%s was %v, and is %v", path, part, whole)
		}
	}
}

func TestStoredReportsOpenWhole(t *testing.T) {
	t.Parallel()
	schema := strictSchema(t)
	paths, _ := filepath.Glob(stored + "*/[^d]*.json") // all but the diffs
	if len(paths) == 0 {
		t.Fatal("no stored reports")
	}
	for _, path := range append(paths, stored+"v1.json") {
		t.Run(strings.TrimPrefix(path, stored), func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir() + "/"
			views := map[string]string{"summary": runBrood(t, "report", path,
				"--json", dir+"json", "--html", dir+"html", "--markdown", dir+"markdown", "--annotations", dir+"annotations")}
			for _, format := range []string{"html", "markdown", "annotations"} {
				data, err := os.ReadFile(dir + format)
				if err != nil {
					t.Fatal(err)
				}
				views[format] = string(data)
			}

			before, after := parse(t, path), parse(t, dir+"json")
			if err := errors.Join(schema.Validate(before), schema.Validate(after)); err != nil {
				t.Error(err)
			}
			wantContains(t, "report", after, before)
			r := load(t, path)
			if changes := cmp.Diff(r, load(t, dir+"json"), cmpopts.EquateEmpty()); changes != "" {
				t.Errorf("saved again, it reads differently:\n%s", changes)
			}
			for format, out := range views {
				wantInView(t, r, format, strings.Join(strings.Fields(html.UnescapeString(out)), " "))
			}
		})
	}
}

// wantInView checks that a view shows a report's gates, its leaks and its heaviest renderer.
func wantInView(t *testing.T, r *report.Report, format, out string) {
	t.Helper()
	var phrases []string
	for _, g := range r.Gates {
		if g.Verdict == report.Failed {
			phrases = append(phrases, g.Name, g.Message)
		} else if format != "annotations" {
			phrases = append(phrases, g.Name, string(g.Verdict))
		}
	}
	if format != "annotations" {
		for _, leak := range r.Leaks {
			phrases = append(phrases, leak.Label(r.Index()))
		}
		if top, _ := r.Heaviest(1, (*report.Process).IsRenderer); len(top) > 0 {
			phrases = append(phrases, fmt.Sprint("pid ", top[0].PID))
		}
	}
	for _, phrase := range phrases {
		if !strings.Contains(out, phrase) {
			t.Errorf("the %s lacks %q", format, phrase)
		}
	}
}

func TestStoredReportsGetWhatTheyImply(t *testing.T) {
	trouble, suite := load(t, stored+"11a7099/trouble.json"), load(t, stored+"11a7099/suite.json")
	firefox := load(t, stored+"11a7099/firefox.json").Browsers
	loading := suite.Marks[0]
	for _, c := range [][2]any{
		{trouble.Processes[0].Label, "sh trouble.sh"},
		{trouble.Deaths, []report.Death{{Process: trouble.AtPeak[0].Process, Cause: report.Fault}}},
		{trouble.Totals.Deaths, (*int)(nil)},
		{loading.Spans, []report.Span{{Started: loading.Started, Ended: loading.Ended}}},
		{loading.Kind, report.LoadMark},
		{suite.Marks[1].Kind, ""},
		{load(t, stored+"11a7099/chromium.json").Browsers[0].Family, "chromium"},
		{firefox, []report.Browser{{Root: firefox[0].Root, Family: "firefox", Processes: 14}}},
	} {
		if changes := cmp.Diff(c[1], c[0]); changes != "" {
			t.Error(changes)
		}
	}
}

func verdicts(gates []report.Gate) string {
	var all []string
	for _, g := range gates {
		all = append(all, string(g.Verdict))
	}
	return strings.Join(all, " ")
}

func TestStoredReportsPassOnlyOnWhatTheyMeasured(t *testing.T) {
	// The verdicts are on memory, renderers, leaks and crashes. Only the jobs with a browser have renderers.
	for name, want := range map[string]string{
		"11a7099/suite":    "unproven unproven passed unproven",
		"11a7099/heavier":  "failed unproven passed unproven",
		"11a7099/trouble":  "unproven unproven failed failed",
		"11a7099/polled":   "unproven unproven unproven unproven",
		"11a7099/chromium": "failed passed passed unproven",
		"11a7099/firefox":  "failed unproven passed unproven",
		"dbe4e3b/suite":    "passed unproven passed passed",
		"dbe4e3b/heavier":  "failed unproven passed passed",
		"dbe4e3b/trouble":  "passed unproven failed failed",
		"dbe4e3b/polled":   "unproven unproven unproven unproven",
		"dbe4e3b/chromium": "failed passed passed passed",
		"dbe4e3b/firefox":  "failed passed passed passed",
		"dbe4e3b/timeout":  "unproven unproven unproven unproven",
	} {
		r := load(t, stored+name+".json")
		limits := gate.Limits{MaxMemory: new(uint64(40 << 20)), MaxRenderer: new(uint64(1 << 30))}
		limits.FailOnLeak, limits.FailOnCrash = true, true
		limits.Judge(r)
		if got := verdicts(r.Gates); got != want {
			t.Errorf("%s: got %s, want %s: %+v", name, got, want, r.Gates)
		}
	}
}

func TestOnlyRealGrowthFailsADiffOfStoredReports(t *testing.T) {
	var limits diff.Limits
	if err := errors.Join(limits.MaxMemoryGrowth.Set("10%"), limits.MaxMarkGrowth.Set("10%")); err != nil {
		t.Fatal(err)
	}
	// The verdicts are on the job's memory and on its marks. A baseline without shared memory has no upper end.
	for pair, want := range map[[2]string]string{
		{"11a7099/suite", "dbe4e3b/suite"}:       "passed unproven",
		{"11a7099/polled", "dbe4e3b/polled"}:     "unproven unproven",
		{"11a7099/chromium", "dbe4e3b/chromium"}: "passed unproven",
		{"11a7099/firefox", "dbe4e3b/firefox"}:   "passed unproven",
		{"dbe4e3b/suite", "11a7099/suite"}:       "unproven unproven",
		{"11a7099/suite", "11a7099/heavier"}:     "unproven unproven",
		{"11a7099/suite", "dbe4e3b/heavier"}:     "unproven unproven",
		{"dbe4e3b/suite", "11a7099/heavier"}:     "failed unproven",
		{"dbe4e3b/polled", "dbe4e3b/polled"}:     "unproven unproven",
		{"dbe4e3b/suite", "dbe4e3b/suite"}:       "passed passed",
		{"dbe4e3b/suite", "dbe4e3b/heavier"}:     "failed failed",
	} {
		d := diff.Compare(load(t, stored+pair[0]+".json"), load(t, stored+pair[1]+".json"))
		if _, err := d.Judge(limits); err != nil || verdicts(d.Gates) != want {
			t.Errorf("%s: got %+v, %v; want %s", pair, d.Gates, err, want)
		}
	}
}

func TestADiffHasAllThatTheStoredOnesHave(t *testing.T) {
	for _, release := range releases {
		dir := stored + release + "/"
		for name, pair := range map[string][2]string{"diff": {"suite", "heavier"}, "diff-trouble": {"chromium", "trouble"}} {
			path := t.TempDir() + "/diff.json"
			runBrood(t, "diff", dir+pair[0]+".json", dir+pair[1]+".json", "--json", path,
				"--max-memory-growth", "1000%", "--allow-unproven")
			want := parse(t, dir+name+".json").(map[string]any)
			got := parse(t, path).(map[string]any)
			// The stored gate is --max-growth, so only the names of its fields can be compared.
			for _, old := range want["gates"].([]any) {
				for field := range old.(map[string]any) {
					old.(map[string]any)[field] = got["gates"].([]any)[0].(map[string]any)[field]
				}
			}
			wantContains(t, release+"/"+name, got, want)
		}
	}
}
