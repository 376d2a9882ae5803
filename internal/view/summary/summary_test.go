package summary

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/creack/pty"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/diff"
	"github.com/brood/brood/internal/report/gate"
	"github.com/brood/brood/internal/report/reporttest"
)

func render(t *testing.T, write func(io.Writer, *report.Report, Style) error, r *report.Report, style Style) string {
	t.Helper()
	var out strings.Builder
	if err := write(&out, r, style); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func mustSay(t *testing.T, out string, phrases ...string) {
	t.Helper()
	unwrapped := strings.Join(strings.Fields(out), " ")
	for _, phrase := range phrases {
		if !strings.Contains(unwrapped, phrase) {
			t.Errorf("no %q in:\n%s", phrase, out)
		}
	}
}

func mustFit(t *testing.T, out string, height int) {
	t.Helper()
	if n := strings.Count(out, "\n"); n > height {
		t.Errorf("%d lines:\n%s", n, out)
	}
	for line := range strings.SplitSeq(out, "\n") {
		if columns(line) > screenWidth || strings.HasPrefix(strings.TrimSpace(line), "::") || strings.Contains(line, "##[") ||
			strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsPrint(r) }) {
			t.Fatalf("too wide or not inert: %q", line)
		}
	}
}

func TestCleanJobFitsOneScreen(t *testing.T) {
	out := render(t, Write, reporttest.Clean(), Style{Blocks: true})
	t.Log("\n" + out)
	mustFit(t, out, screenHeight)
	mustSay(t, out, "node test.js exited 0 after 9.0 s", "400 MiB private at 4.2 s (at most 450 MiB", "900 MiB RSS",
		"1.00 GiB for the cgroup",
		"2 renderer", `220 MiB pid 1005, peaked in "pays by card"`, "400 MiB pays by card", "Evidence complete")
}

func TestTroubleIsNeverLeftOut(t *testing.T) {
	out := render(t, Write, reporttest.Troubled(), Style{})
	t.Log("\n" + out)
	mustSay(t, out, "was OOM-killed at 6.0 s", "18.0 MiB server (pid 1007) and 1 more, left running",
		`started by node test.js (pid 1000), which exited 0 at 9.0 s, in test "pays by card"`,
		"not collected by server (pid 1007)",
		"it is a link", "ran docker", "failed --max-memory", "unproven --max-renderer", "incomplete", "the ring was full")
}

func TestNamesStayTextWhereverALineBreaks(t *testing.T) {
	t.Parallel()
	writeDiff := func(w io.Writer, r *report.Report, style Style) error {
		return WriteDiff(w, diff.Compare(reporttest.Clean(), r), style)
	}
	for n := range wordsWidth + 5 {
		attack := strings.Repeat("x", n) + " " + reporttest.Attack
		colons := strings.Repeat("検", n) + strings.Repeat(":", 200)
		for _, name := range []string{attack, colons} {
			mustFit(t, strings.Join(wrap(name, wordsWidth), "\n"), 10)
			// Every break is covered above. A few of them show that each part of the views uses wrap.
			if n%10 == 0 {
				r := reporttest.Named(name)
				mustFit(t, render(t, Write, r, Style{Blocks: true}), 500)
				mustFit(t, render(t, writeDiff, r, Style{}), 120)
			}
		}
	}
}

func TestALongNameBreaksBetweenItsParts(t *testing.T) {
	got := wrap("tests/test_recipes.py::PolynomialFromRootsTests::test_large", 47)
	if !slices.Equal(got, []string{"tests/test_recipes.py::", "PolynomialFromRootsTests::test_large"}) {
		t.Errorf("got %q", got)
	}
}

func TestManyOfEverythingIsBounded(t *testing.T) {
	r := reporttest.Large(2000, false)
	for i := range r.Processes[7:] {
		p := &r.Processes[7+i]
		r.Browsers = append(r.Browsers, report.Browser{Root: p.ID, Processes: 1})
		r.Marks = append(r.Marks, report.Mark{Name: fmt.Sprint("test ", i)})
		r.Leaks = append(r.Leaks, report.Leak{Root: p.ID, Owner: p.Parent, Outcome: report.Ended})
	}
	out := render(t, Write, r, Style{})
	mustFit(t, out, screenHeight)
	mustSay(t, out, "more leaked trees")
}

func TestQuiet(t *testing.T) {
	r := reporttest.Clean()
	gate.Limits{FailOnLeak: true}.Judge(r)
	if out := render(t, WriteQuiet, r, Style{}); out != "" {
		t.Errorf("a passed gate printed %q", out)
	}
	out := render(t, WriteQuiet, reporttest.Troubled(), Style{})
	mustSay(t, out, "--max-memory failed", "--max-renderer unproven", "--fail-on-leak failed",
		"warning: the job ran docker", "the ring was full")
	if n := strings.Count(out, "\n"); n != 5 {
		t.Errorf("%d lines:\n%s", n, out)
	}
}

func TestColourChangesNoWord(t *testing.T) {
	r := reporttest.Troubled()
	plain, coloured := render(t, Write, r, Style{}), render(t, Write, r, Style{Colour: true})
	if plain == coloured || regexp.MustCompile("\x1b\\[[0-9;]+m").ReplaceAllString(coloured, "") != plain {
		t.Errorf("plain:\n%s\ncoloured:\n%q", plain, coloured)
	}
}

func TestColourNeedsATerminalAndConsent(t *testing.T) {
	control, terminal, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer control.Close()
	defer terminal.Close()
	t.Setenv("TERM", "xterm")
	t.Setenv("NO_COLOR", "")
	got := []bool{StyleFor(terminal).Colour, StyleFor(nil).Colour}
	t.Setenv("NO_COLOR", "1")
	got = append(got, StyleFor(terminal).Colour)
	if !slices.Equal(got, []bool{true, false, false}) || !StyleFor(terminal).Terminal {
		t.Errorf("colour on a terminal, off one, and under NO_COLOR: %v", got)
	}
}

func BenchmarkWrite(b *testing.B) {
	r := reporttest.Large(200_000, false)
	for b.Loop() {
		if err := Write(io.Discard, r, Style{}); err != nil {
			b.Fatal(err)
		}
	}
}

func TestLongNamesCostEntriesOnlyOnATerminal(t *testing.T) {
	r := reporttest.Clean()
	name := strings.Repeat("suite > ", 12) + "holds 200 MiB"
	r.Marks[1].Name, r.Processes[5].PeakMark = name, &name
	onTerminal, inLog := render(t, Write, r, Style{Terminal: true}), render(t, Write, r, Style{})
	mustFit(t, onTerminal, screenHeight)
	mustFit(t, inLog, screenHeight+3)
	for _, out := range []string{onTerminal, inLog} {
		mustSay(t, out, `peaked in "`+name+`"`, "400 MiB "+name)
	}
	if len(inLog) <= len(onTerminal) {
		t.Errorf("on a terminal:\n%s\nin a log:\n%s", onTerminal, inLog)
	}
}

func TestNoneLeakedIsSaidOnlyIfAllWasSeen(t *testing.T) {
	for want, container := range map[string]report.Container{
		"none leaked":        {Started: true},
		"no leak seen":       {Started: true, Unconfirmed: true},
		"a container leaked": {Started: true, Leaked: true, Restarting: true},
	} {
		r := reporttest.Clean()
		container.Client = r.Job.Root
		r.Containers = []report.Container{container}
		mustSay(t, render(t, Write, r, Style{}), want)
	}
}
