package view_test

import (
	"html"
	"strings"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/reporttest"
	"github.com/brood/brood/internal/view/summary"
)

// fullViews renders a report in the formats that have all findings, without their wrapping and escapes.
func fullViews(t *testing.T, r *report.Report) map[string]string {
	outputs := allOutputs(t, reporttest.Clean(), r, summary.Style{})
	views := map[string]string{}
	for _, name := range []string{"summary", "markdown", "annotations", "html"} {
		views[name] = strings.Join(strings.Fields(html.UnescapeString(outputs[name])), " ")
	}
	return views
}

func TestEveryViewHasTheChain(t *testing.T) {
	r := reporttest.Troubled()
	r.Job.Stopped = &report.Stopped{Cause: report.StoppedByTimeout, At: 7000, Running: []string{"p7", "p8"}}
	r.Stuck = []report.Chain{{Verdict: report.ChainStuck, Mark: "pays by card", Since: 3000, Links: []report.Link{
		{Process: "p7", State: report.StateWaiting, Wait: &report.Wait{On: report.OnLock, Detail: "/db", PIDs: []int{1008}}},
	}}}
	for view, out := range fullViews(t, r) {
		chain := strings.Index(out, "server (pid 1007) waits for a lock that worker (pid 1008) holds: /db")
		namesTest := strings.Contains(out, `"pays by card", for 4.0 s`)
		if chain < 0 || chain > strings.Index(out, "ran past --timeout") || !namesTest {
			t.Errorf("the %s does not begin with the chain:\n%.3000s", view, out)
		}
	}
}

func TestEveryViewHasTheFailureAndItsLimit(t *testing.T) {
	r := reporttest.Clean()
	r.Job.Status = new(1)
	r.Processes[0].Exit.Code = new(1)
	r.Limits = []report.Refusal{{Resource: report.DiskResource, Process: "p0", Count: 1, Detail: "/tmp is full"}}
	r.Failure = &report.Failure{Process: "p0", Limit: new(0)}
	for view, out := range fullViews(t, r) {
		if !strings.Contains(out, "refused disk space: /tmp is full") {
			t.Errorf("the %s lacks the limit:\n%.3000s", view, out)
		}
	}
}

func TestNoViewDeniesADeathThatItCannotRuleOut(t *testing.T) {
	failed, killed := reporttest.Clean(), reporttest.Clean()
	failed.Job.Status = new(1)
	killed.Job.Status = new(137)
	killed.Processes[0].Exit = &report.Exit{Signal: new(9)}
	if out := fullViews(t, reporttest.Clean())["summary"]; !strings.Contains(out, "none leaked, none crashed") {
		t.Errorf("a job that has passed:\n%s", out)
	}
	if out := fullViews(t, failed)["summary"]; !strings.Contains(out, "none leaked, no crash seen") {
		t.Errorf("a job that has failed:\n%s", out)
	}
	for view, out := range fullViews(t, killed) {
		for _, denial := range []string{"none crashed", "crash seen", "| Crashed |"} {
			if strings.Contains(out, denial) {
				t.Errorf("the %s says %q of a command that was killed", view, denial)
			}
		}
	}
}
