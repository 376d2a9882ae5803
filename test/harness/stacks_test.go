//go:build browsers

package harness_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
	"github.com/brood/brood/internal/testkit/suite"
)

const secret = "swordfish"

// timeOutFile runs a test file that creates the file "hung" just before it hangs.
func timeOutFile(t *testing.T, r release, source string, flags ...string) broodtest.Result {
	t.Helper()
	return timeOutFiles(t, r, map[string]string{suite.Plan{Harness: r.harness}.FileMark("f0"): source}, flags...)
}

func timeOutFiles(t *testing.T, r release, files map[string]string, flags ...string) broodtest.Result {
	t.Helper()
	testkit.NeedRoot(t)
	command, options := newProject(t, r, suite.Plan{Harness: r.harness, Workers: 1})
	for name, source := range files {
		must(t, os.WriteFile(filepath.Join(options.Dir, name), []byte(source), 0o644))
	}
	options.Env = append(options.Env, "TOKEN="+secret)
	result := broodtest.TimeOut(t, options, hasHung, append(command, flags...)...)
	t.Log(result.Stdout, result.Stderr)
	if log := result.Stdout + result.Stderr; strings.Contains(log, secret) || strings.Contains(log, "Debugger") {
		t.Error("the log has a secret, or a debugger was started")
	}
	if result.DeathCount() > 0 {
		t.Errorf("%d processes died", result.DeathCount())
	}
	return result
}

func hasHung(job *broodtest.Job) bool {
	_, err := os.Stat(filepath.Join(job.Cmd.Dir, "hung"))
	return err == nil
}

func wantInLog(t *testing.T, log string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(log, part) {
			t.Errorf("the log lacks %q", part)
		}
	}
}

// nodeTest has a body that starts on line 4.
func nodeTest(r release, body string) string {
	head, timeout := "", ", 600000"
	if r.harness == "playwright" {
		head, timeout = `const { test } = require("@playwright/test");`, ""
	}
	return head + `
		const hung = () => require("node:fs").writeFileSync("hung", "");
		test("hangs", async () => {
			` + body + `
		}` + timeout + ");"
}

func TestAWorkerInABusyLoopGivesItsStack(t *testing.T) {
	forEachRelease(t, func(t *testing.T, r release) {
		source := nodeTest(r, `function reconcile() { for (;;); } hung(); reconcile();`)
		line := ":4:"
		if r.harness == "pytest" {
			source = "def reconcile():\n  while True: pass\ndef test_hangs():\n  open('hung', 'w'); reconcile()\n"
			line = `", line 2`
		}
		log := timeOutFile(t, r, source).Stderr
		file := suite.Plan{Harness: r.harness}.FileMark("f0")
		wantInLog(t, log, "asking for the stacks of "+r.harness, "reconcile", file+line)
		if strings.Contains(log, "pluggy") || strings.Contains(log, "node_modules") {
			t.Error("the log has the harness's own frames")
		}
	})
}

func TestAnIdleWorkerSaysWhatKeepsItAlive(t *testing.T) {
	for _, harness := range []string{"jest", "vitest", "playwright"} {
		t.Run(harness, func(t *testing.T) {
			t.Parallel()
			r := release{harness: harness}
			source := nodeTest(r, `await new Promise(() => require("node:net").createServer().listen(0, "127.0.0.1", hung));`)
			wantInLog(t, timeOutFile(t, r, source).Stderr, "No JavaScript is running", "a server on port ")
		})
	}
}

func TestNodeAnswersFromInsideANativeCall(t *testing.T) {
	for body, want := range map[string]string{
		`require("node:child_process").execSync("touch hung; sleep 600");`: "blocked outside JavaScript",
		`hung(); /^(a+)+$/.test("a".repeat(60) + "!");`:                    "f0.test.cjs:4:",
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			r := release{harness: "jest"}
			wantInLog(t, timeOutFile(t, r, nodeTest(r, body)).Stderr, want)
		})
	}
}

func TestPythonsOwnHandlersAreNotSetOff(t *testing.T) {
	const source = `import os, signal, time
def handle(number, frame):
    os._exit(9)
def install():
    for number in NUMBERS:
        signal.signal(number, handle)
EARLY
def test_hangs():
    LATE
    open("hung", "w")
    time.sleep(600)
`
	for name, c := range map[string]struct {
		numbers, early, late string
		isAsked              bool
	}{
		"the usual ones": {"signal.SIGUSR1, signal.SIGUSR2, signal.SIGQUIT", "", "install()", true},
		"the adapter's":  {"[57]", "install()", "", false},
		"all":            {"range(signal.SIGRTMIN, signal.SIGRTMAX)", "", "install()", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			filled := strings.NewReplacer("NUMBERS", c.numbers, "EARLY", c.early, "LATE", c.late).Replace(source)
			result := timeOutFile(t, release{harness: "pytest"}, filled, "-n0", "--dist=no")
			if strings.Contains(result.Stderr, "in test_hangs") != c.isAsked || *result.Job.Status == 9 {
				t.Errorf("want stacks: %v; the status is %d", c.isAsked, *result.Job.Status)
			}
		})
	}
}

func TestAnAdapterWithoutTheHandlerIsNotAsked(t *testing.T) {
	t.Parallel()
	result := timeOutFiles(t, release{harness: "pytest"}, map[string]string{
		"f0_test.py":     "import time\ndef test_hangs():\n  open('hung', 'w'); time.sleep(600)\n",
		"brood_marks.py": "# An adapter of an earlier release does not open brood's file.\n",
	}, "-n0", "--dist=no")
	if strings.Contains(result.Stderr, "asking") || *result.Job.Status != 143 {
		t.Errorf("pytest was asked, or ended with status %d", *result.Job.Status)
	}
}

func TestASuitePassesAsUsualUnderATimeout(t *testing.T) {
	forEachRelease(t, func(t *testing.T, r release) {
		plan := suite.Plan{Harness: r.harness, Workers: 1, Files: suite.Uniform(1, 2, suite.Test{})}
		if r.harness == "playwright" {
			plan.Browser = testkit.HeadlessShell(t)
		}
		command, options := newProject(t, r, plan)
		if r.harness == "jest" {
			command = append(command, "--detectOpenHandles")
		}
		options.Flags = []string{"--timeout", "1h"}
		result := broodtest.Run(t, options, command...)
		markNamed(t, result.Report, plan.Mark("f0", "t1"))
		if strings.Contains(result.Stderr, "open handle") || len(result.Warnings) > 0 {
			t.Error(result.Stderr)
		}
	})
}

func TestGoTestPassesTheStacksOn(t *testing.T) {
	t.Parallel()
	testkit.NeedRoot(t)
	dir := testkit.TempDir(t)
	// `go test` buffers the output of several packages, and waits for the child that holds it open.
	for name, content := range map[string]string{
		"go.mod": "module example.com/ledger\n", "other/other.go": "package other\n",
		"ledger_test.go": `package ledger
			import ("os"; "os/exec"; "testing")
			func TestReconciles(*testing.T) {
				child := exec.Command("sh", "-c", "touch hung; sleep 600"); child.Stdout = os.Stdout; child.Run()
			}`,
	} {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	result := broodtest.TimeOut(t, broodtest.Options{Dir: dir}, hasHung, "sh", "-c", "go test ./... | cat; echo next step")
	t.Log(result.Stdout, result.Stderr)
	wantInLog(t, result.Stdout, "ledger_test.go:4")
	if outcome := outcomesOf(markNamed(t, result.Report, "example.com/ledger")); outcome != "unknown" {
		t.Errorf("the package has %s", outcome)
	}
	if strings.Contains(result.Stdout, "next step") || strings.Count(result.Stderr, "asking") != 1 {
		t.Error("the script went on, or another process was asked")
	}
}
