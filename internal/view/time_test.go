package view_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/reporttest"
	"github.com/brood/brood/internal/view/summary"
)

// failedWhileStarved has "logs in" starved in the try that failed. Its own pace does not show that.
func failedWhileStarved() *report.Report {
	r := reporttest.Starved()
	r.Marks[0].Spans[0].Timing = reporttest.Timing(630, 900, 700, report.Starved)
	return r
}

func TestStarvedTestsAreAnsweredBeforeTheFigures(t *testing.T) {
	wantInSummaryAndMarkdown(t, failedWhileStarved(), strings.ReplaceAll(
		`starved:? 2 of 2 tests waited for a CPU: processes outside the job used 1.2 of its 2 CPUs.*`+
			`1 failed a try while starved, for that or another reason.*`+
			`retried.*2.1 s\W+starved\W+logs in.*waited 700 ms for a CPU, passed on try 2.*`+
			`600 MiB.*used 0.59 of 2 CPUs.*`+
			`slowest.*5.0 s\W+starved\W+pays by card`, " ", `\s+`))
}

func TestABriefFailureThatWaitedIsStarvedEverywhere(t *testing.T) {
	r := reporttest.Starved()
	r.CPU.Cause, r.Totals.Timing = nil, reporttest.Timing(900, 40, 40, report.Busy)
	r.Marks = r.Marks[1:]
	m := &r.Marks[0]
	m.Duration, m.Timing = new(report.Millis(48)), reporttest.Timing(15, 33, 33, report.Busy)
	m.Spans[0].Duration, m.Spans[0].Timing, m.Spans[0].Outcome = m.Duration, m.Timing, new(report.TestFailed)
	wantInSummaryAndMarkdown(t, r, `48 ms\W+starved\W+pays by card.*waited 33 ms`)
	all := allOutputs(t, r, r, summary.Style{})
	for _, output := range []string{"quiet", "annotations"} {
		if !strings.Contains(all[output], "1 of 1 test waited for a CPU. The test would have got as far in about 15 ms") {
			t.Errorf("%s has %q", output, all[output])
		}
	}
}

func TestTheSummaryListsAMarkOnce(t *testing.T) {
	failed, open := reporttest.Starved(), reporttest.Starved()
	failed.Marks[1].Spans[0].Outcome = new(report.TestFailed)
	open.Job.Stopped = &report.Stopped{Cause: report.StoppedByTimeout, At: 7000, Marks: []string{"pays by card"}}
	for _, r := range []*report.Report{failed, open} {
		got := allOutputs(t, r, r, summary.Style{})["summary"]
		if strings.Count(got, "starved  pays by card") != 1 {
			t.Errorf("got\n%s", got)
		}
	}
}

func TestMarkdownCountsTriesAndOmitsTinyProcesses(t *testing.T) {
	r := reporttest.Starved()
	for i := range r.Processes {
		r.Processes[i].PeakPrivateBytes = new(uint64(116 << 10))
	}
	got := allOutputs(t, r, r, summary.Style{})["markdown"]
	if !strings.Contains(got, "in 2 tries") || strings.Contains(got, "#### Heaviest") {
		t.Errorf("got\n%s", got)
	}
}

func TestTroubleIsAnsweredBeforeTheFigures(t *testing.T) {
	wantInSummaryAndMarkdown(t, reporttest.Troubled(),
		`max-memory.*OOM-killed at.*left running.*400 MiB\W+(private )?at 4.2`)
}

func TestOnlyHarmIsAnnotatedOrSaidUnderQuiet(t *testing.T) {
	passed, failed := reporttest.Starved(), failedWhileStarved()
	for _, output := range []string{"quiet", "annotations"} {
		if got := allOutputs(t, passed, passed, summary.Style{})[output]; got != "" {
			t.Errorf("for a starved test that passed, %s has %q", output, got)
		}
		got := allOutputs(t, failed, failed, summary.Style{})[output]
		if strings.Count(got, "\n") != 1 || !strings.HasSuffix(got, `Failed while starved: "logs in"`+"\n") {
			t.Errorf("%s has %q", output, got)
		}
	}
}

func TestATimeoutSaysThatItsTestWasStarved(t *testing.T) {
	r := reporttest.Starved()
	r.Job.Stopped = &report.Stopped{Cause: report.StoppedByTimeout, At: 7000, Marks: []string{"pays by card"}}
	wantInSummaryAndMarkdown(t, r, `4.0 s\W+starved\W+pays by card`)
	wantInSummaryAndMarkdown(t, r, `1\s+ran\s+out\s+of\s+time`)
	if got := quiet(t, r); !strings.Contains(got, "1 ran out of time") {
		t.Errorf("quiet has %q", got)
	}
}

func TestIncompleteCPUTimeIsSaid(t *testing.T) {
	const caveat = "may be too low"
	r := reporttest.Starved()
	for _, isIncomplete := range []bool{false, true} {
		r.CPU.Incomplete = isIncomplete
		all := allOutputs(t, r, r, summary.Style{})
		for _, output := range []string{"summary", "markdown", "html"} {
			if strings.Contains(all[output], caveat) != isIncomplete {
				t.Errorf("with incomplete %t, %s has\n%s", isIncomplete, output, all[output])
			}
		}
	}
}

func TestAnUnknownWaitHasItsReason(t *testing.T) {
	r := reporttest.Grown()
	r.CPU.Unknown = "the kernel keeps none"
	wantInSummaryAndMarkdown(t, r, `wait for a CPU is unknown: the kernel keeps none`)
}

func TestWordsOnTimeStayText(t *testing.T) {
	const attack = reporttest.Attack
	r := failedWhileStarved()
	r.CPU.Cause, r.CPU.Unknown = nil, attack
	r.Totals.Starved = nil
	r.Marks[0].Name, r.Marks[1].Name = attack, attack+"2"
	r.Marks[1].Pace = new(report.Pace(attack))
	r.Marks[1].Spans[0].Pace, r.Marks[1].Spans[0].Outcome = r.Marks[1].Pace, new(report.TestFailed)
	all := allOutputs(t, r, r, summary.Style{})
	all["annotations"] = strings.TrimPrefix(all["annotations"], "::warning")
	for _, name := range []string{"summary", "quiet", "markdown", "annotations"} {
		live := `(?m)^\s*::|##\[|[\x1b\x{9b}\x{202e}\x{2028}]`
		if name == "markdown" {
			live += "|<img|</script"
		}
		if found := regexp.MustCompile(live).FindString(all[name]); found != "" || !strings.Contains(all[name], "alert") {
			t.Errorf("%q is live in the %s, or the name is missing:\n%s", found, name, all[name])
		}
	}
}
