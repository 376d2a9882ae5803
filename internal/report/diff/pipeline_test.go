package diff

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/folder"
	"github.com/brood/brood/internal/report/reporttest"
)

// shard takes "JOB I/N TEST:MIB...", where a test also takes 10 ms of CPU for each MiB. A last word "!" fails the job.
func shard(t *testing.T, spec string) *report.Report {
	t.Helper()
	words := strings.Fields(spec)
	r := reporttest.Counted()
	r.Job.Name, r.Job.Shard, r.Marks, r.Totals.CPU = words[0], &report.Shard{}, nil, new(report.Millis(0))
	if err := r.Job.Shard.Set(words[1]); err != nil {
		t.Fatal(err)
	}
	var peak uint64
	for _, test := range words[2:] {
		if test == "!" {
			r.Job.Status = new(1)
			continue
		}
		name, digits, _ := strings.Cut(test, ":")
		mib, _ := strconv.ParseUint(digits, 10, 64)
		m := withMark(name, 0, mib).Marks[0]
		m.Kind, m.CPU, m.Duration = report.TestMark, new(report.Millis(10*mib)), new(report.Millis(20*mib))
		r.Marks, peak = append(r.Marks, m), max(peak, mib)
		*r.Totals.CPU += *m.CPU
	}
	reporttest.SetPeak(r, peak, peak, peak)
	return r
}

// inputs takes each side as shards with commas between them. A side is a list of files if its folder is empty.
func inputs(t *testing.T, oldFolder, olds, news string) *Inputs {
	t.Helper()
	var in Inputs
	for i, spec := range strings.Split(olds, ",") {
		r := shard(t, spec)
		r.Job.StartedAt = time.Unix(int64(i), 0)
		in.AddOld(folder.File{Path: fmt.Sprintf("old/%d.json", i), Folder: oldFolder}, r)
	}
	for i, spec := range strings.Split(news, ",") {
		in.AddNew(folder.File{Path: fmt.Sprintf("new/%d.json", i), Folder: "new"}, shard(t, spec))
	}
	return &in
}

// judgeAll returns the outcomes of the gates on memory, tests and CPU time, each with a limit of 20%.
func judgeAll(t *testing.T, in *Inputs) (d *Diff, outcomes string, failed bool) {
	t.Helper()
	var limits Limits
	d, err := in.Compare()
	err = errors.Join(err,
		limits.MaxMemoryGrowth.Set("20%"), limits.MaxMarkGrowth.Set("20%"), limits.MaxCPUGrowth.Set("20%"))
	if err == nil {
		failed, err = d.Judge(limits)
	}
	if err != nil {
		t.Fatal(err)
	}
	return d, fmt.Sprint(outcome(d.Gates[0]), " ", outcome(d.Gates[1]), " ", outcome(d.Gates[2])), failed
}

func TestPipelines(t *testing.T) {
	const main = "e2e 1/2 cart:60 mail:20, e2e 2/2 export:200"
	for name, c := range map[string]struct{ olds, news, want, says string }{
		"the same": {main, main, "passed passed passed", "Memory peak by shard"},
		"a test moves and doubles": {main, "e2e 1/2 mail:20, e2e 2/2 export:200 cart:120",
			"passed failed failed", `"cart" grew by 120 MiB, against 60.0 MiB`},
		"the heaviest test moves": {main, "e2e 1/2 export:200 mail:20, e2e 2/2 cart:60",
			"passed passed passed", "against 2/2"},
		"the lighter shard grows": {main, "e2e 1/2 cart:100 mail:20, e2e 2/2 export:200",
			"failed failed passed", "in shard 1/2, the memory peak grew by 40.0 MiB"},
		"a light test from a heavy shard hides nothing": {"e2e 1/2 cart:60, e2e 2/2 export:200 mail:20",
			"e2e 1/2 cart:100 mail:20, e2e 2/2 export:200", "failed failed passed", "shard 1/2"},
		"more shards": {main, "e2e 1/3 export:200, e2e 2/3 cart:60, e2e 3/3 mail:20",
			"passed passed passed", "had 2 shards, and now has 3"},
		"fewer shards, and growth": {main, "e2e 1/1 export:300 cart:60 mail:20",
			"failed failed failed", `mostly in test "export"`},
		"a stale run with as many shards": {"e2e 1/2 a:100, e2e 2/2 b:10, e2e 1/1 a:20 b:10", "e2e 1/2 a:100, e2e 2/2 b:10",
			"failed failed failed", "had 1 shard"},
		"a failed shard": {main, "e2e 1/2 cart:60 !, e2e 2/2 export:200", "passed passed excused", "fewer tests"},
		"a missing shard": {main, "e2e 2/2 export:200",
			"unproven unproven unproven", `no report of shard 1/2 of "e2e"`},
		"a missing job":          {main + ", unit 1/1 sum:10", main, "unproven unproven unproven", `no report of "unit"`},
		"a job that only failed": {main + ", bash 1/1 !", main, "passed passed passed", "old/2.json is left out"},
		"a new job":              {main, main + ", unit 1/1 sum:10", "excused passed excused", `"unit" has no baseline`},
		"new tests": {main, main + " print:100 scan:100",
			"passed passed failed", "New tests, and their growth [{print"},
		"a red shard of main": {"e2e 1/2 cart:60 !, e2e 2/2 export:200", "e2e 1/2 mail:20, e2e 2/2 export:200 cart:60",
			"excused passed excused", "tests may have moved in"},
		"a red shard hides no other's growth": {"e2e 1/2 cart:60 !, e2e 2/2 export:200",
			"e2e 1/2 cart:60, e2e 2/2 export:300", "failed failed failed", "tests without a baseline"},
		"one name in two jobs": {"chromium 1/1 cart:200, firefox 1/1 cart:60",
			"chromium 1/1 cart:200, firefox 1/1 cart:120", "failed failed failed", `"cart" (firefox) grew by 120 MiB`},
		"one name in each shard": {"e2e 1/2 setup:200, e2e 2/2 setup:60", "e2e 1/2 setup:200, e2e 2/2 setup:100",
			"failed failed passed", `"setup" (shard 2/2) grew by 100 MiB, against 60.0 MiB`},
		"runs that split differently": {main + ", e2e 1/2 mail:20 cart:62, e2e 2/2 export:200, " +
			"e2e 1/2 mail:20, e2e 2/2 export:200 cart:58", main, "passed passed passed", "median of 3 runs"},
		"noisy CPU time": {"e2e 1/1 a:10 b:10 c:10, e2e 1/1 a:10, e2e 1/1 a:10 b:10", "e2e 1/1 a:10 b:10 c:10 d:10",
			"passed passed excused", "they took 100 ms to 300 ms"},
		"a little CPU time": {"e2e 1/1 a:2", "e2e 1/1 a:2 b:2", "passed passed passed", "too little to judge"},
	} {
		d, got, failed := judgeAll(t, inputs(t, "old", c.olds, c.news))
		said := fmt.Sprint(d.Headline(), d.Basis(), d.Lack(), d.Gates, d.Warnings, d.Tables(10))
		wantFailed := strings.Contains(c.want, "failed") || strings.Contains(c.want, "unproven")
		if got != c.want || failed != wantFailed || !strings.Contains(said, c.says) {
			t.Errorf("%s: got %s, failed %v; want %s and %q in\n%s", name, got, failed, c.want, c.says, said)
		}
	}
}

func TestAMissingShardFailsWithoutAGateOrABaseline(t *testing.T) {
	for allow, want := range map[bool]bool{false: true, true: false} {
		d, _ := inputs(t, "old", "e2e 1/2 a:10 !", "e2e 1/2 a:10").Compare()
		if failed, err := d.Judge(Limits{AllowUnproven: allow}); failed != want || err != nil {
			t.Errorf("with AllowUnproven %v: failed %v, %v", allow, failed, err)
		}
	}
}

func TestReportsThatCannotBePairedAreRefused(t *testing.T) {
	for want, in := range map[string]*Inputs{
		`new/0.json and new/1.json are both of "e2e" (shard 1/2)`: inputs(t, "old", "e2e 1/2", "e2e 1/2, e2e 1/2"),
		"they are of different runs":                              inputs(t, "old", "e2e 1/2", "e2e 1/2, e2e 2/3"),
		`old/1.json of "e2e" (shard 2/2)`:                         inputs(t, "", "e2e 1/2, e2e 2/2", "e2e 2/2"),
		`old/1.json of "unit"`:                                    inputs(t, "", "e2e 1/1, unit 1/1", "e2e 1/1"),
	} {
		if _, err := in.Compare(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAFailedBaselineMayHaveAnotherName(t *testing.T) {
	if d, got, _ := judgeAll(t, inputs(t, "", "bash 1/1 !, e2e 1/1 a:10", "e2e 1/1 a:10")); got != "passed passed passed" {
		t.Errorf("got %+v", d.Gates)
	}
}

func TestAFoldersBaselinesAreTheMainBranchs(t *testing.T) {
	const run = "e2e 1/1 a:100"
	in := inputs(t, "old", "e2e 1/1 a:40,"+strings.Repeat(run+",", 4)+run, run)
	for i, ci := range []report.CI{
		{Branch: "main"}, {Branch: "fix"}, {Branch: "fix"}, {Branch: "main", PullRequest: true}, {Tag: "v1"}, {},
	} {
		in.olds[i].Job.CI = &ci
	}
	in.news[0].Job.StartedAt = in.olds[5].Job.StartedAt
	d, got, _ := judgeAll(t, in)
	if got != "failed failed failed" || d.Baselines != 1 || !strings.Contains(d.Warnings[0], "4 reports of other") {
		t.Errorf("%d baselines gave %s, and %q", d.Baselines, got, d.Warnings)
	}
}

func TestNewShardsOfTwoCommitsGetAWarning(t *testing.T) {
	in := inputs(t, "old", "e2e 1/2, e2e 2/2", "e2e 1/2, e2e 2/2")
	in.news[0].Job.CI, in.news[1].Job.CI = &report.CI{Commit: "c1"}, &report.CI{Commit: "c2"}
	if d, _ := in.Compare(); !strings.Contains(fmt.Sprint(d.Warnings), "different commits: c1, c2") {
		t.Errorf("the warnings are %q", d.Warnings)
	}
}

func TestTwoFilesAreAlwaysCompared(t *testing.T) {
	for _, other := range []string{"unit 1/2 a:30", "e2e 2/2 a:30"} {
		d := Compare(shard(t, "e2e 1/2 a:10"), shard(t, other))
		if *d.Totals.CPU.Delta != 200 || len(d.Missing) > 0 || !strings.Contains(fmt.Sprint(d.Warnings), "the names differ") {
			t.Errorf("against %s: %+v", other, d)
		}
	}
}

func TestOnlyAFoldersLatestRunsCount(t *testing.T) {
	olds := strings.Repeat("e2e 1/1 a:10,", 2*MaxBaselines) + strings.Repeat("e2e 1/1 a:90,", MaxBaselines)
	d, got, _ := judgeAll(t, inputs(t, "old", strings.TrimSuffix(olds, ","), "e2e 1/1 a:90"))
	if d.Baselines != MaxBaselines || got != "passed passed passed" {
		t.Errorf("%d baselines gave %s", d.Baselines, got)
	}
}

func TestAPipelineHasOneWarningOfEachKind(t *testing.T) {
	const run = "e2e 1/3 a:10, e2e 2/3 b:10, e2e 3/3 c:10"
	in := inputs(t, "old", run, run)
	for _, r := range append(in.olds, in.news...) {
		r.Evidence = report.Evidence{Reasons: []string{"a reason"}}
	}
	if d, _ := in.Compare(); len(d.Warnings) != 1 || !strings.HasSuffix(d.Warnings[0], "a reason (and likewise 5 more)") {
		t.Errorf("the warnings are %q", d.Warnings)
	}
}

func TestTheGateOnCPUTimeKnowsWhatItLacks(t *testing.T) {
	for name, c := range map[string]struct {
		change func(old, now *report.Report)
		want   report.Verdict
	}{
		"within":             {func(_, now *report.Report) { *now.Totals.CPU += 1000 }, report.Passed},
		"over":               {func(_, now *report.Report) { *now.Totals.CPU += 1001 }, report.Failed},
		"an older baseline":  {func(old, _ *report.Report) { old.Totals.CPU = nil }, excused},
		"an older new one":   {func(_, now *report.Report) { now.Totals.CPU = nil }, report.Unproven},
		"a job that is open": {func(_, now *report.Report) { now.Job.Open = true }, report.Unproven},
		"lost events":        {func(_, now *report.Report) { now.Evidence.Complete = false }, report.Unproven},
		"a daemon":           {func(_, now *report.Report) { now.Job.DaemonClients = []string{"nx"} }, report.Passed},
		"a polled baseline": {func(old, now *report.Report) {
			old.Source, old.Evidence.Complete = "procfs", false
			*now.Totals.CPU *= 9
		}, excused},
	} {
		old, now := shard(t, "e2e 1/1 a:100"), shard(t, "e2e 1/1 a:100")
		c.change(old, now)
		var limits Limits
		d := Compare(old, now)
		err := limits.MaxCPUGrowth.Set("1s")
		if _, judgeErr := d.Judge(limits); errors.Join(err, judgeErr) != nil || outcome(d.Gates[0]) != c.want {
			t.Errorf("%s: got %+v, want %s", name, d.Gates, c.want)
		}
	}
}

func TestTheGateOnCPUTimeAllowsForOtherCPUs(t *testing.T) {
	for _, c := range []struct {
		oldModel, news string
		// newModels has one letter for each shard.
		newModels string
		want      report.Verdict
	}{
		{"A", "e2e 1/2 a:170,e2e 2/2 b:170", "AA", report.Failed},
		{"A", "e2e 1/2 a:170,e2e 2/2 b:170", "BB", excused},
		{"", "e2e 1/2 a:170,e2e 2/2 b:170", "BB", report.Failed},
		{"A", "e2e 1/2 a:300,e2e 2/2 b:300", "BB", report.Failed},
		{"A", "e2e 1/2 a:100,e2e 2/2 b:170", "AB", excused},
		{"A", "e2e 1/2 a:200,e2e 2/2 b:100", "AB", report.Failed},
		{"A", "e2e 1/2 a:100,e2e 2/2 b:110", "BB", report.Passed},
	} {
		in := inputs(t, "old", "e2e 1/2 a:100,e2e 2/2 b:100", c.news)
		for i := range in.news {
			in.olds[i].Host.CPUModel, in.news[i].Host.CPUModel = c.oldModel, c.newModels[i:i+1]
		}
		if d, _, _ := judgeAll(t, in); outcome(d.Gates[2]) != c.want {
			t.Errorf("%+v: got %+v", c, d.Gates[2])
		}
	}
}

func TestARetryIsNoSlowerTest(t *testing.T) {
	old, now := shard(t, "e2e 1/1 a:100 b:100"), shard(t, "e2e 1/1 a:100 b:200")
	retried := &now.Marks[0]
	*retried.Duration *= 2
	retried.Retries, retried.Spans = new(1), make([]report.Span, 2)
	now.Marks[1].Pace = new(report.Starved)
	got := fmt.Sprint(Compare(old, now).Tables(10))
	if !strings.Contains(got, "Wall time by test [{b [starved] 2.0 s 4.0 s +2.0 s +100.0%   1}]") {
		t.Error(got)
	}
}

func TestAPeakIsBlamedOnTheTestThatGrew(t *testing.T) {
	in := inputs(t, "old", "e2e 1/1 leaks:100 follows:10", "e2e 1/1 leaks:200 follows:10")
	*in.news[0].Marks[1].PeakMemoryBytes += 110 * reporttest.MiB
	if d, _, _ := judgeAll(t, in); !strings.HasSuffix(d.Gates[0].Message, `in test "leaks"`) {
		t.Error(d.Gates[0].Message)
	}
}
