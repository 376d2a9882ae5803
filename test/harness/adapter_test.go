//go:build browsers

package harness_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/brood/brood/internal/adapter"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
	"github.com/brood/brood/internal/testkit/suite"
)

// newProject writes a project, and runs `brood init` in it.
func newProject(t *testing.T, plan suite.Plan) (command []string, options broodtest.Options) {
	t.Helper()
	dir := testkit.TempDir(t)
	if plan.Harness == "pytest" {
		err := testkit.Command(t, suite.Python, "-c", "import xdist").Run()
		testkit.Need(t, err == nil, "Debian's python3-pytest-xdist")
	}
	command, err := plan.Write(dir, testkit.NodeModules(t))
	must(t, err)
	broodInit(t, dir, plan.Harness)
	path := "PATH=" + filepath.Dir(testkit.Node(t)) + ":/usr/bin:/bin"
	return command, broodtest.Options{Dir: dir, Env: []string{"HOME=" + dir, "TMPDIR=" + dir, path}}
}

func broodInit(t *testing.T, dir, harness string) {
	t.Helper()
	cmd := testkit.Command(t, testkit.Brood(t), "init", harness)
	cmd.Dir = dir
	must(t, cmd.Run())
}

// runSuite runs a project under brood with this source, and expects it to pass.
func runSuite(t *testing.T, source string, plan suite.Plan, more ...string) broodtest.Result {
	t.Helper()
	if source == "bpf" {
		testkit.NeedRoot(t)
	}
	command, options := newProject(t, plan)
	options.Flags = []string{"--source", source}
	result := broodtest.New(t, options, append(command, more...)...).Start().Wait()
	if result.Status != 0 {
		t.Fatalf("status %d\n%s\n%s", result.Status, result.Stdout, result.Stderr)
	}
	t.Log(result.Stderr)
	return result
}

func markNamed(t *testing.T, r *report.Report, name string) report.Mark {
	t.Helper()
	i := slices.IndexFunc(r.Marks, func(m report.Mark) bool { return m.Name == name })
	if i < 0 {
		t.Fatalf("no mark is named %q", name)
	}
	return r.Marks[i]
}

func TestTheHeavyAndTheLeakyTestRankFirst(t *testing.T) {
	for _, a := range adapter.All {
		t.Run(a.Harness, func(t *testing.T) {
			t.Parallel()
			plan := suite.Plan{Harness: a.Harness, Workers: 2, Files: suite.Uniform(2, 4, suite.Test{Millis: 200})}
			if a.Harness == "playwright" {
				plan.Browser = testkit.HeadlessShell(t)
			}
			plan.Files[0].Tests[1].Takes = 200
			plan.Files[1].Tests[1].Keeps = 100
			plan.Files[1].Tests[3].Flaky = true
			result := runSuite(t, "bpf", plan)

			if got, want := result.RankedMarks()[0], plan.Mark("f0", "t1"); got.Name != want || got.Kind != "test" {
				t.Errorf("the %s %q grew the most, want the test %q", got.Kind, got.Name, want)
			}
			if got, want := result.MarksThatKept(0)[0].Name, plan.Mark("f1", "t1"); got != want {
				t.Errorf("%q kept the most, want %q", got, want)
			}
			for _, file := range plan.Files {
				for _, test := range file.Tests {
					tries := 1
					if test.Flaky && a.Harness != "pytest" {
						tries = 2
					}
					if spans := markNamed(t, result.Report, plan.Mark(file.Name, test.Name)).Spans; len(spans) != tries {
						t.Errorf("%s of %s has %d spans, want %d", test.Name, file.Name, len(spans), tries)
					}
				}
			}
			isWorker := func(p report.Process) bool { return p.Label == a.Harness+" worker" }
			if !slices.ContainsFunc(result.Processes, isWorker) || result.Processes[0].Label != a.Harness {
				t.Errorf("the harness is called %q, or has no workers", result.Processes[0].Label)
			}
			if len(result.Warnings) > 0 {
				t.Errorf("warnings: %q", result.Warnings)
			}
		})
	}
}

// This test uses procfs, because marks reach a polling brood by another path.
func TestSetUpCountsForItsFileAndNamesStayText(t *testing.T) {
	const odd = "says \"hi\"\n::error::x 日本語"
	for _, a := range adapter.All {
		t.Run(a.Harness, func(t *testing.T) {
			t.Parallel()
			plan := suite.Plan{Harness: a.Harness, Workers: 1, Files: suite.Uniform(2, 3, suite.Test{Millis: 200})}
			plan.Files[1].SetUp = 300
			plan.Files[0].Tests[0].Name = odd
			plan.Files[0].Tests[1].Name = strings.Repeat("long", 2600)
			result := runSuite(t, "procfs", plan)
			if got, want := result.RankedMarks()[0], plan.FileMark("f1"); got.Name != want || got.Kind != "file" {
				t.Errorf("the %s %q grew the most, want the file %q", got.Kind, got.Name, want)
			}
			for _, m := range result.Marks {
				if (m.Kind == "load") != strings.HasSuffix(m.Name, " (loading)") {
					t.Errorf("%q is of the kind %q", m.Name, m.Kind)
				}
			}
			markNamed(t, result.Report, plan.Mark("f0", plan.Files[0].Tests[1].Name)[:1024])
			if a.Harness != "pytest" { // pytest escapes the name itself.
				markNamed(t, result.Report, plan.Mark("f0", odd))
			}
		})
	}
}

func TestTestsThatShareAProcessGetAWarningAndNoMarks(t *testing.T) {
	for name, c := range map[string]struct {
		plan suite.Plan
		flag string
	}{
		"jest threads":      {suite.Plan{Harness: "jest"}, "--workerThreads"},
		"jest concurrent":   {suite.Plan{Harness: "jest", Concurrent: true}, "--ci"},
		"vitest threads":    {suite.Plan{Harness: "vitest"}, "--pool=threads"},
		"vitest concurrent": {suite.Plan{Harness: "vitest", Concurrent: true}, "--pool=forks"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.plan.Workers = 2
			c.plan.Files = suite.Uniform(2, 2, suite.Test{})
			result := runSuite(t, "bpf", c.plan, c.flag)
			if len(result.Warnings) != 1 || !strings.Contains(result.Warnings[0], "cannot be told apart") {
				t.Errorf("warnings: %q", result.Warnings)
			}
			isOfATest := func(m report.Mark) bool { return strings.Contains(m.Name, " > ") }
			if i := slices.IndexFunc(result.Marks, isOfATest); i >= 0 {
				t.Errorf("%q has a mark all the same", result.Marks[i].Name)
			}
		})
	}
}

func TestAnAdapterNeedsNoBrood(t *testing.T) {
	for _, a := range adapter.All {
		t.Run(a.Harness, func(t *testing.T) {
			t.Parallel()
			plan := suite.Plan{Harness: a.Harness, Workers: 1, Files: suite.Uniform(1, 2, suite.Test{})}
			command, options := newProject(t, plan)
			cmd := testkit.Command(t, "env", command...)
			cmd.Dir = options.Dir
			cmd.Env = options.Env
			output, err := cmd.CombinedOutput()
			if err != nil || !strings.Contains(string(output), "2 passed") || strings.Contains(string(output), "brood:") {
				t.Fatalf("%v\n%s", err, output)
			}
		})
	}
}

// The tests' long names fill the pipe for marks, which a stopped brood does not read.
func TestAStoppedBroodBlocksNoTest(t *testing.T) {
	for _, harness := range []string{"jest", "pytest"} {
		t.Run(harness, func(t *testing.T) {
			t.Parallel()
			plan := suite.Plan{Harness: harness, Workers: 1, Files: suite.Uniform(1, 700, suite.Test{})}
			for i := range plan.Files[0].Tests {
				plan.Files[0].Tests[i].Name += strings.Repeat("x", 2000)
			}
			command, options := newProject(t, plan)
			options.Flags = []string{"--source", "procfs"}
			script := []string{"sh", "-c", `kill -STOP $PPID; "$@" >log 2>&1; status=$?; kill -CONT $PPID; exit $status`, "sh"}
			result := broodtest.New(t, options, append(script, command...)...).Start().Wait()
			log, _ := os.ReadFile(filepath.Join(options.Dir, "log"))
			if result.Status != 0 || !strings.Contains(string(log), "700 passed") {
				t.Errorf("status %d:\n%.2000s", result.Status, log)
			}
		})
	}
}

// Each of these projects passes without its adapter.
func TestAnAdapterChangesNoOutcome(t *testing.T) {
	const spy = `const fs = require("fs");
		const names = ["openSync", "readSync", "writeSync"];
		beforeAll(() => { for (const name of names) (globalThis.vi ?? jest).spyOn(fs, name); });
		test("spies", () => { for (const name of names) expect(fs[name]).not.toHaveBeenCalled(); });`
	const unclosed = `import pytest
pytestmark = pytest.mark.filterwarnings("error")
@pytest.fixture(scope="module")
def shared(): yield
def test(shared):
    cycle = [open(__file__), b"x" * (30 << 20)]
    cycle.append(cycle)
`
	for harness, source := range map[string]string{"jest": spy, "vitest": spy, "pytest": unclosed} {
		t.Run(harness, func(t *testing.T) {
			t.Parallel()
			result := runFile(t, suite.Plan{Harness: harness}, source)
			if result.Status != 0 || len(result.Marks) < 2 {
				t.Errorf("status %d, with %d marks\n%s\n%s", result.Status, len(result.Marks), result.Stdout, result.Stderr)
			}
		})
	}
}

// runFile runs a project that has one file, "f0", with the given source.
func runFile(t *testing.T, plan suite.Plan, source string) broodtest.Result {
	t.Helper()
	testkit.NeedRoot(t)
	plan.Workers = 1
	command, options := newProject(t, plan)
	must(t, os.WriteFile(filepath.Join(options.Dir, plan.FileMark("f0")), []byte(source), 0o644))
	options.Flags = []string{"--source", "bpf"}
	return broodtest.New(t, options, command...).Start().Wait()
}

func TestAFailedTestKeepsNothing(t *testing.T) {
	t.Parallel()
	result := runFile(t, suite.Plan{Harness: "pytest"}, `kept = []
def test_fails():
    held = b"x" * (60 << 20)
    assert not kept[:0] + [1]
def test_leaks():
    kept.append(b"x" * (50 << 20))
`)
	if keepers := result.MarksThatKept(40 << 20); len(keepers) != 1 || keepers[0].Name != "f0_test.py::test_leaks" {
		t.Errorf("want only test_leaks to keep memory:\n%s", result.Stderr)
	}
}

// An adapter collects garbage only under brood. If it did not recognise the renamed brood, the
// garbage would count as kept.
func TestAnAdapterFindsARenamedBrood(t *testing.T) {
	t.Setenv("BROOD_BINARY", broodtest.Copy(t, testkit.Brood(t), "tracker-1.2"))
	for harness, source := range map[string]string{
		"pytest": "def test():\n    cycle = [b'x' * (60 << 20)]\n    cycle.append(cycle)\n",
		"jest":   `test("takes", () => void Buffer.alloc(60 << 20, 1));`,
	} {
		result := runFile(t, suite.Plan{Harness: harness}, source)
		if *result.RankedMarks()[0].GrewBytes < 55<<20 || slices.ContainsFunc(result.MarksThatKept(50<<20), isTest) {
			t.Errorf("%s kept its garbage:\n%s", harness, result.Stderr)
		}
	}
}

func isTest(m report.Mark) bool { return m.Kind == "test" }

func TestAWorkersFirstTestHasItsBeforeEach(t *testing.T) {
	t.Parallel()
	plan := suite.Plan{Harness: "playwright", Browser: testkit.HeadlessShell(t)}
	result := runFile(t, plan, `const { test } = require("@playwright/test"), kept = [];
		test.beforeEach(({ page }) => void kept.push(page, Buffer.alloc(150 << 20, 1)));
		test("first", () => {});`)
	first := markNamed(t, result.Report, "f0.spec.cjs > first")
	if len(first.Spans) != 1 || *first.GrewBytes < 140<<20 || *first.GrewBytes > 210<<20 {
		t.Errorf("want one span, with the hook and without the browser:\n%s", result.Stderr)
	}
}
