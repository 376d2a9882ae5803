package gate_test

import (
	"strings"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/gate"
	"github.com/brood/brood/internal/report/reporttest"
)

func TestAllowCrash(t *testing.T) {
	// The renderer p5 has died, below chromium and node test.js. Beside it runs a JVM.
	crashed := func() *report.Report {
		r := reporttest.Troubled()
		r.Evidence = report.Evidence{Complete: true}
		r.Processes[7].Program = &report.Program{Name: "java", Executable: "/usr/bin/java", Script: "org.example.Cache"}
		r.Processes[9].Container = "0123456789abcdef"
		r.Containers = []report.Container{{ID: "0123456789abcdef", Name: new("db")}}
		return r
	}
	alsoDead := func(id string) func(*report.Report) {
		return func(r *report.Report) { r.Deaths = append(r.Deaths, report.Death{Process: id, Cause: report.Killed}) }
	}
	unlisted := func(r *report.Report) { r.Totals.Deaths = new(3) }
	for _, c := range []struct {
		name  string
		edit  func(*report.Report)
		allow string
		want  report.Verdict
		words string
	}{
		{"no names", nil, "", report.Failed, "renderer (pid 1005)"},
		{"its program", nil, "chromium", report.Passed, "apart from 1 process"},
		{"an ancestor's script", nil, "./test.js", report.Passed, ""},
		{"a prefix", nil, "chrom", report.Failed, `--allow-crash "chrom" matched no process`},
		{"a bystander", nil, "java", report.Failed, ""},
		{"another death", alsoDead("p8"), "chromium", report.Failed,
			"1 process died, over the limit of 0: worker (pid 1008)"},
		{"a main class", alsoDead("p8"), "chromium Cache", report.Passed, "apart from 2 processes"},
		{"a container", alsoDead("p9"), "chromium db", report.Passed, ""},
		{"an unknown total", func(r *report.Report) { r.Totals.Deaths = nil }, "chromium", report.Unproven, "is unknown"},
		{"unlisted deaths", unlisted, "", report.Failed, "and 2 others"},
		{"unlisted deaths that may be allowed", unlisted, "chromium", report.Unproven, "does not list 2 others"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := crashed()
			if c.edit != nil {
				c.edit(r)
			}
			gate.Limits{FailOnCrash: true, AllowCrash: strings.Fields(c.allow)}.Judge(r)
			if g := r.Gates[0]; g.Verdict != c.want || !strings.Contains(g.Message, c.words) {
				t.Errorf("%+v, want %s and %q", g, c.want, c.words)
			}
		})
	}
}
