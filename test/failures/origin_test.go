package failures_test

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

// A job is a shell script, with the files that it needs.
type job struct {
	script string
	files  map[string]string
	// source is "bpf" unless it is set.
	source string
	// says matches all the rows that explain the job. Empty is for none.
	says string
}

// Each of these programs is a shell under another name, so that a test can tell them apart.
var programs = []string{"one", "two", "tidy"}

func (j job) run(t *testing.T) broodtest.Result {
	t.Helper()
	testkit.NeedRoot(t)
	dir := testkit.TempDir(t)
	shell, err := os.ReadFile("/bin/sh")
	must(t, err)
	for name, content := range j.files {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	for _, name := range programs {
		must(t, os.WriteFile(filepath.Join(dir, name), shell, 0o755))
	}
	must(t, os.Symlink(testkit.Brood(t), filepath.Join(dir, "brood")))
	options := broodtest.Options{
		Dir: dir, Flags: []string{"--source", cmp.Or(j.source, "bpf")},
		Env: []string{"PATH=" + dir + ":" + os.Getenv("PATH"), "MAKEFLAGS="},
	}
	return broodtest.New(t, options, "bash", "-c", "ulimit -c 0; exec >log 2>&1\n"+j.script).Start().Wait()
}

func (j job) check(t *testing.T) broodtest.Result {
	t.Helper()
	result := j.run(t)
	if got := explanations(result.Stderr); !regexp.MustCompile("^(" + j.says + ")$").MatchString(got) {
		t.Errorf("the summary says\n%s\nwant\n%s\n%s", got, j.says, result.Stderr)
	}
	return result
}

var (
	rows    = regexp.MustCompile(`(?m)^  (Cause|Failure|Refused) .*\n(   .*\n)*`)
	varying = regexp.MustCompile(` \(pid \d+\)| at [\d.]+ m?s`)
)

// explanations returns those rows of a summary on one line, without PIDs and times.
func explanations(summary string) string {
	words := strings.Fields(strings.Join(rows.FindAllString(summary, -1), ""))
	return varying.ReplaceAllString(strings.Join(words, " "), "")
}

func checkAll(t *testing.T, jobs map[string]job) {
	// A copy of a program cannot be run while a fork of this test still has it open for writing.
	for name, j := range jobs {
		t.Run(name, func(t *testing.T) { j.check(t) })
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheFailureIsFollowedDown(t *testing.T) {
	testkit.NeedProgram(t, "make")
	testkit.NeedProgram(t, "gcc")
	checkAll(t, map[string]job{
		"set -e": {
			script: `set -e; one -c true; two -c 'exit 3'; one -c true`,
			says:   `Failure began in two, which exited 3`,
		},
		"a status that anything may have": {
			script: `set -e; trap 'rm log' EXIT; /bin/false; one -c true`,
			says:   `Failure came after false exited 1`,
		},
		"pipefail": {
			// If one ended before two began, the shell could as well have kept its status.
			script: `set -o pipefail; yes | one -c 'until [ -e go ]; do :; done; exit 7' | two -c ': >go; exec cat'`,
			says:   `Failure began in one, which exited 7`,
		},
		"a status that was kept": {
			script: `one -c 'kill -SEGV $$'; status=$?; two -c true; exit $status`,
			says:   `Failure came after one died of SIGSEGV`,
		},
		"make and gcc": {
			script: `exec make`,
			files: map[string]string{
				"Makefile": "all:\n\t-rm missing\n\tgcc a.c\n", "a.c": "int f(void); int main(void) { return f(); }",
			},
			says: `Failure began in ld, which exited 1`,
		},
		"make -j waits for the others": {
			script: `mkfifo pipe; exec make -j2`,
			files: map[string]string{
				"Makefile": "all: a b\na:\n\tcat pipe\nb:\n\tone b.sh\n",
				"b.sh":     "exec 3>pipe; kill -SEGV $$",
			},
			says: `Cause one died of SIGSEGV`,
		},
		"make -k": {
			script: `exec make -k`,
			files:  map[string]string{"Makefile": "all: a b\na:\n\tgcc -c a.c\nb:\n\ttouch b\n", "a.c": "}"},
			says:   `Failure came after cc1 \(gcc\) exited 1`,
		},
		"a sibling that is cleaned up": {
			script: `sleep 100 & trap 'kill $!; wait' EXIT; set -e; two -c 'exit 3'`,
			says:   `Failure began in two, which exited 3`,
		},
		"a step": {
			script: `set -e; brood mark build; one -c true; brood mark check; two -c 'exit 3'; brood mark --end`,
			says:   `Failure began in two, which exited 3, in step "check"`,
		},
		"a member's signal": {
			script: `one -c 'tidy -c "kill -KILL $$"; sleep 100'; exit $?`,
			says:   `Cause one was killed by tidy with SIGKILL`,
		},
		"timeout": {
			script: `timeout 0.1 sleep 100; exit $?`,
			says:   `Cause sleep was killed by timeout with SIGTERM`,
		},
	})
}

func TestWhatTheJobRecoveredFromIsNoCause(t *testing.T) {
	testkit.NeedProgram(t, "make")
	checkAll(t, map[string]job{
		"only the command":  {script: `exec false`},
		"a job that passes": {script: `one -c 'kill -SEGV $$' || true`},
		"another status":    {script: `one -c 'kill -SEGV $$' || true; exit 1`},
		"more work":         {script: `/bin/false || true; one -c true; exit 1`},
		"a question":        {script: `grep -q x /dev/null || exit 1`},
		"head":              {script: `yes | head -1; exit 1`},
		"a stopped server":  {script: `sleep 100 & kill $!; wait; exit 1`},
		"a later failure": {
			script: `one -c 'kill -SEGV $$' || true; two -c 'exit 3'; exit $?`,
			says:   `Failure began in two, which exited 3`,
		},
		"make's probe": {
			script: `exec make`,
			files:  map[string]string{"Makefile": "X := $(shell which no-such-program)\n$(error it is missing)\n"},
		},
	})
}

func TestPollingSaysWhatItCannotSee(t *testing.T) {
	checkAll(t, map[string]job{
		"failed": {source: "procfs", script: `exit 3`, says: `Refused unknown: polling cannot see .*`},
		"passed": {source: "procfs", script: `exit 0`},
	})
}
