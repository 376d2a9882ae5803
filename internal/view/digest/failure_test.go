package digest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/brood/brood/internal/report"
)

// failedJob has make (pid 1), which has exited 2, and ld (pid 2), which has exited 1 in the step "link".
func failedJob() *report.Report {
	process := func(pid int, name string, code int) report.Process {
		exit := &report.Exit{Code: &code, At: new(report.Millis(2000))}
		return report.Process{ID: name, PID: pid, Program: &report.Program{Name: name}, Exit: exit}
	}
	return &report.Report{
		Source: "bpf", Job: report.Job{Root: "make", Status: new(2)}, Limits: []report.Refusal{},
		Processes: []report.Process{process(1, "make", 2), process(2, "ld", 1)},
		Marks:     []report.Mark{{Name: "link", Kind: report.StepMark}},
		Failure:   &report.Failure{Process: "make"},
	}
}

func refuse(r *report.Report, process string, at report.Millis, detail string) *report.Refusal {
	r.Limits = append(r.Limits, report.Refusal{
		Resource: report.DiskResource, Process: process, At: at, LastAt: at, Detail: detail,
	})
	return &r.Limits[len(r.Limits)-1]
}

func failTest(r *report.Report) {
	span := report.Span{Process: new("make"), Outcome: new(report.TestFailed)}
	r.Marks = append(r.Marks, report.Mark{Name: "pays", Kind: report.TestMark, Spans: []report.Span{span}})
	r.Failure.Mark = "pays"
}

func signal(p *report.Process, number int, sender *report.Sender) {
	p.Exit = &report.Exit{Signal: &number, Sender: sender}
}

func pass(r *report.Report) {
	r.Job.Status = new(0)
	r.Failure = nil
}

func TestTheWordsForAFailure(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*report.Report)
		want   string
	}{
		"only the headline": {func(*report.Report) {}, ""},
		"the command's own crash": {func(r *report.Report) {
			signal(&r.Processes[0], 6, &report.Sender{PID: 1})
			r.Deaths = []report.Death{{Process: "make", Cause: report.Fault}}
		}, ""},
		"a nested exit": {
			func(r *report.Report) { r.Failure = &report.Failure{Process: "ld", Mark: "link"} },
			`Failure: began in ld (pid 2), which exited 1 at 2.0 s, in step "link"`,
		},
		"a sender": {
			func(r *report.Report) { signal(&r.Processes[0], 9, &report.Sender{PID: 7, Name: "tidy"}) },
			"Cause: make (pid 1) was killed by tidy (pid 7) with SIGKILL",
		},
		"another's SIGABRT": {func(r *report.Report) {
			signal(&r.Processes[0], 6, &report.Sender{PID: 7, Name: "tidy"})
			r.Deaths = []report.Death{{Process: "make", Cause: report.Fault}}
		}, "Cause: make (pid 1) was killed by tidy (pid 7) with SIGABRT"},
		"its own signal": {
			func(r *report.Report) { signal(&r.Processes[0], 9, &report.Sender{PID: 1}) },
			"Cause: make (pid 1) killed itself with SIGKILL",
		},
		"a hidden death": {func(r *report.Report) {
			r.Deaths = []report.Death{{Process: "make", Cause: report.OutOfMemory, Scope: report.HeapScope}}
		}, "Cause: make (pid 1) ran out of heap and exited 2 at 2.0 s"},
		"a death that may have been survived": {func(r *report.Report) {
			signal(&r.Processes[1], 11, nil)
			r.Deaths = []report.Death{{Process: "ld", Cause: report.Fault}}
			r.Failure.After = "ld"
		}, "Failure: came after ld (pid 2) died of SIGSEGV"},
		"an assertion": {func(r *report.Report) {
			failTest(r)
			r.Failure.Outlived = true
		}, `Failure: began in test "pays", run by make (pid 1)`},
		"a worker that exits": {failTest, `Failure: began in test "pays", run by make (pid 1), which exited 2`},
		"a test's child": {func(r *report.Report) {
			failTest(r)
			r.Failure.After = "ld"
		}, `Failure: began in test "pays", run by make (pid 1); it failed after ld (pid 2) exited 1 at 2.0 s`},
		"a test that a script may have got over": {func(r *report.Report) {
			failTest(r)
			r.Marks[1].Spans[0].Process = new("ld")
			r.Failure.After = "ld"
		}, `Failure: came after test "pays" had failed, run by ld (pid 2)`},
		"a limit that has filled": {func(r *report.Report) {
			refusal := refuse(r, "ld", 1999, "ulimit -n is 256")
			refusal.Resource = report.FilesResource
			refusal.UsedMost = &report.Use{Mark: "link", Amount: 200}
			r.Failure = &report.Failure{Process: "ld", Limit: new(0)}
		}, "Failure: began in ld (pid 2), which exited 1 at 2.0 s; " +
			`it had been refused more open files: ulimit -n is 256; step "link" left the most open: 200 files`},
		"a refusal that was survived": {
			func(r *report.Report) { refuse(r, "make", 500, "/a is full") },
			"Refused: disk space to make (pid 1) at 500 ms, which went on for 1.5 s: /a is full",
		},
		"the same in a job that passes": {func(r *report.Report) {
			refuse(r, "make", 500, "/a is full")
			pass(r)
		}, ""},
		"a process that failed in a job that passes": {func(r *report.Report) {
			refuse(r, "ld", 2000, "/a is full")
			pass(r)
		}, "Refused: disk space to ld (pid 2) at 2.0 s, which then exited 1: /a is full"},
		"polling": {func(r *report.Report) {
			r.Source = "procfs"
			r.Limits = nil
		}, "Refused: unknown: polling cannot see a full disk or another limit"},
		"an older report": {func(r *report.Report) {
			r.Limits = nil
			r.Failure = nil
		}, ""},
		"a damaged report": {func(r *report.Report) {
			r.Failure = &report.Failure{Process: "missing", Limit: new(5)}
		}, ""},
	} {
		r := failedJob()
		c.change(r)
		var got []string
		for _, e := range slices.Concat(Failure(r), Refusals(r)) {
			got = append(got, e.Label+": "+e.Words())
			if e.Remark != (e.Label == "Refused") {
				t.Errorf("%s: %s is a remark: %t", name, e.Label, e.Remark)
			}
		}
		if got := strings.Join(got, "\n"); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestManyRefusalsTakeThreeLinesWithTheFatalOneFirst(t *testing.T) {
	r := failedJob()
	for i := range 100 {
		refuse(r, fmt.Sprint("other", i), 1, fmt.Sprint("limit ", i%10))
	}
	refuse(r, "ld", 2000, "limit 9")
	lines := Refusals(r)[0].Lines
	if len(lines) != 3 || !strings.HasSuffix(lines[0], "exited 1, and to 10 more processes: limit 9") ||
		!strings.Contains(lines[2], "8 more limits") {
		t.Errorf("the lines are %q", lines)
	}
}
