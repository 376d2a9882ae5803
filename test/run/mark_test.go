package run_test

import (
	"bufio"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

// underBPF runs a script that finds brood in $BROOD.
func underBPF(t *testing.T, flags []string, script string, args ...string) *broodtest.Job {
	t.Helper()
	testkit.NeedRoot(t)
	options := from("bpf", flags...)
	options.Env = []string{"BROOD=" + testkit.Brood(t)}
	return broodtest.New(t, options, append([]string{"sh", "-ec", script, "sh"}, args...)...)
}

type counts struct {
	Name              string
	Processes, Leaked int
}

func countsOf(marks []report.Mark) (all []counts) {
	for _, m := range marks {
		all = append(all, counts{m.Name, m.Processes, m.Leaked})
	}
	return all
}

func TestNestedCallers(t *testing.T) {
	t.Parallel()
	result := underBPF(t, []string{"--grace", "0", "--kill-leaks"}, `
		/bin/true
		"$BROOD" mark suite
		/bin/true
		sh -c '"$BROOD" mark first; /bin/true; /bin/true; "$BROOD" mark second; sleep 600 &'
		/bin/true
		"$BROOD" mark again; /bin/true
		"$BROOD" mark idle
		"$BROOD" mark again; /bin/true; :`).Start().Wait()

	want := []counts{{"suite", 6, 1}, {"first", 2, 0}, {"second", 1, 1}, {"again", 2, 0}, {"idle", 0, 0}}
	if diff := cmp.Diff(want, countsOf(result.Marks)); diff != "" {
		t.Errorf("marks (-want +got):\n%s", diff)
	}
	if len(result.Leaks) != 1 || result.Leaks[0].Mark != "second" {
		t.Errorf("leaks are %+v; want one, under the innermost mark", result.Leaks)
	}
}

func TestParallelWorkersKeepTheirOwnMarks(t *testing.T) {
	t.Parallel()
	job := underBPF(t, nil, `"$@" <&3 >&4 & "$@" <&5 >&6; wait`, broodtest.Helper(t, "worker", testkit.Brood(t))...)
	a, b := newRemote(t, job), newRemote(t, job)
	job.Start()
	a.do("spawn") // Go's first start of a process makes two
	b.do("spawn")
	a.do("mark heavy")
	b.do("mark light")
	a.do("hold 128")
	b.do("spawn", "spawn")
	a.do("spawn", "mark still held", "hold 0", "mark freed")
	b.do("spawn")
	must(t, a.orders.Close())
	must(t, b.orders.Close())
	result := job.Wait()

	want := []counts{{"heavy", 1, 0}, {"light", 3, 0}, {"still held", 0, 0}, {"freed", 0, 0}}
	if diff := cmp.Diff(want, countsOf(result.Marks)); diff != "" {
		t.Errorf("marks (-want +got):\n%s", diff)
	}
	for _, m := range result.Marks {
		peak, heavy := *m.PeakPrivateBytes>>20, m.Name == "heavy" || m.Name == "still held"
		if (peak >= 128) != heavy {
			t.Errorf("%q peaked at %d MiB", m.Name, peak)
		}
	}
}

// A remote controls a worker through the job's next two descriptors.
type remote struct {
	t       *testing.T
	orders  *os.File
	answers *bufio.Scanner
}

func newRemote(t *testing.T, job *broodtest.Job) remote {
	theirInput, orders, err := os.Pipe()
	must(t, err)
	answers, theirOutput, err := os.Pipe()
	must(t, err)
	must(t, answers.SetReadDeadline(time.Now().Add(testkit.Timeout)))
	t.Cleanup(func() {
		for _, file := range []*os.File{theirInput, orders, answers, theirOutput} {
			_ = file.Close()
		}
	})
	job.Cmd.ExtraFiles = append(job.Cmd.ExtraFiles, theirInput, theirOutput)
	return remote{t, orders, bufio.NewScanner(answers)}
}

func (r remote) do(orders ...string) {
	r.t.Helper()
	for _, order := range orders {
		if send(r.t, r.orders, order+"\n"); !r.answers.Scan() {
			r.t.Fatalf("no answer to %q: %v", order, r.answers.Err())
		}
	}
}

func TestHostileNamesStayText(t *testing.T) {
	t.Parallel()
	for _, name := range []string{
		"\x1b[2J\x1b]0;title\a\r\u009b31m\u202e",
		"x\n::error::forged",
		"::error::forged",
		`</script><img src=x onerror=alert(1)> | [a](b) "\`,
		"--help",
		"-x 日本語 🙂",
		"not \xff UTF-8",
		"x" + strings.Repeat("é", 5000),
	} {
		job := underBPF(t, []string{"--markdown", "report.md", "--html", "report.html"}, `"$BROOD" mark -- "$1"; :`, name)
		result := job.Start().Wait()
		if len(result.Marks) != 1 {
			t.Errorf("%q made %d marks", name, len(result.Marks))
			continue
		}
		switch got := result.Marks[0].Name; {
		case len(name) > 1024:
			if len(got) < 1000 || !strings.HasPrefix(name, got) {
				t.Errorf("a long name was not cut between characters: it ends in %q", got[max(0, len(got)-8):])
			}
		case utf8.ValidString(name) && got != name:
			t.Errorf("%q became %q", name, got)
		}

		markdown, html := read(t, job.Cmd.Dir, "report.md"), read(t, job.Cmd.Dir, "report.html")
		for _, output := range []string{result.Stderr, markdown} {
			isCode := func(r rune) bool { return r != '\n' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) }
			isCommand := func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "::") }
			if !utf8.ValidString(output) || strings.ContainsFunc(output, isCode) ||
				slices.ContainsFunc(strings.Split(output, "\n"), isCommand) {
				t.Errorf("%q is not inert in %q", name, output)
			}
		}
		if strings.Contains(html, "<img src=x") {
			t.Errorf("%q is markup in the page", name)
		}
	}
}

// sayInShell defines a function with which a shell sends a message as an adapter does.
var sayInShell = `say() { printf 'sh` + strings.Repeat(`\0`, 14) + `brood:mark\0%s\0' "$1" >/proc/self/comm; };`

func TestAnOutdatedAdapterProvesNothing(t *testing.T) {
	t.Parallel()
	for verb, isOutdated := range map[string]bool{"+": true, "t": true, "T": false} {
		result := underBPF(t, []string{"--max-memory", "1G"}, sayInShell+`say "$1"name; say -`, verb).Start().Wait()
		got := []bool{
			result.Status == 123, result.Totals.PeakMemoryUpperBytes == nil, len(result.MarkDoubts()) > 0,
			strings.Contains(strings.Join(result.Warnings, ""), "`brood init HARNESS`"),
		}
		if slices.Contains(got, !isOutdated) || !result.Evidence.Complete || len(result.Marks) != 1 {
			t.Errorf("%q: the signs of an outdated adapter are %v:\n%s", verb, got, result.Stderr)
		}
	}
}

func TestALargeSuiteKeepsEveryTest(t *testing.T) {
	t.Parallel()
	const tests = 21_000
	script := sayInShell + `i=0; while [ $i -lt "$1" ]; do i=$((i + 1)); say T$i; done; say =failed; say -`
	result := underBPF(t, nil, script, strconv.Itoa(tests)).Start().Wait()
	if len(result.Marks) != tests || !result.Evidence.Complete || len(result.Warnings) > 0 {
		t.Fatalf("%d marks:\n%s", len(result.Marks), result.Stderr)
	}
	last := result.Marks[tests-1].Spans[0]
	if !cmp.Equal(last.Outcome, new(report.TestFailed)) || !cmp.Equal(last.Process, &result.Job.Root) {
		t.Errorf("the last span is %+v", last)
	}
}
