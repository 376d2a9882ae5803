//go:build browsers

package harness_test

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/brood/brood/internal/adapter"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
	"github.com/brood/brood/internal/testkit/suite"
)

// release is one version of a harness.
type release struct {
	harness string
	// modules is the folder in testdata that lists it, unless it is the one that Debian's Node.js or Python runs.
	modules string
}

// releases has the pinned version of each harness, and the newest.
var releases = []release{
	{"playwright", ""}, {"playwright", "node-newest"}, {"jest", ""}, {"jest", "node-newest"},
	{"vitest", ""}, {"vitest", "node-vitest4"}, {"vitest", "node-newest"}, {"pytest", ""}, {"pytest", "node-newest"},
}

func forEachRelease(t *testing.T, test func(*testing.T, release)) {
	for _, r := range releases {
		t.Run(r.harness+strings.TrimPrefix(r.modules, "node"), func(t *testing.T) {
			t.Parallel()
			test(t, r)
		})
	}
}

// tools returns where the release is installed, and the folder of its Node.js.
func (r release) tools(t *testing.T) (tools suite.Tools, bin string) {
	t.Helper()
	if r.modules == "" {
		if r.harness == "pytest" {
			err := testkit.Command(t, suite.Python, "-c", "import xdist, pytest_rerunfailures").Run()
			testkit.Need(t, err == nil, "Debian's python3-pytest-xdist and python3-pytest-rerunfailures")
		}
		return suite.Tools{NodeModules: testkit.NodeModules(t), Python: suite.Python}, filepath.Dir(testkit.Node(t))
	}
	cache := filepath.Join(testkit.RepoRoot(t), ".cache")
	_, err := os.Stat(filepath.Join(cache, r.modules, "installed"))
	testkit.Need(t, err == nil, "the newest harnesses; `make newest-harnesses` installs them")
	bin = filepath.Join(cache, "newest/bin")
	return suite.Tools{NodeModules: filepath.Join(cache, r.modules, "node_modules"), Python: bin + "/python3"}, bin
}

// newProject writes a project, and runs `brood init` in it.
func newProject(t *testing.T, r release, plan suite.Plan) (command []string, options broodtest.Options) {
	t.Helper()
	dir := testkit.TempDir(t)
	tools, bin := r.tools(t)
	command, err := plan.Write(dir, tools)
	must(t, err)
	broodInit(t, dir, plan.Harness)
	env := []string{"HOME=" + dir, "TMPDIR=" + dir, "PATH=" + bin + ":/usr/bin:/bin"}
	return command, broodtest.Options{Dir: dir, Env: env}
}

func broodInit(t *testing.T, dir, harness string) {
	t.Helper()
	cmd := testkit.Command(t, testkit.Brood(t), "init", harness)
	cmd.Dir = dir
	must(t, cmd.Run())
}

// runSuite runs a project under brood with this source, and expects it to pass.
func runSuite(t *testing.T, source string, r release, plan suite.Plan, more ...string) broodtest.Result {
	t.Helper()
	if source == "bpf" {
		testkit.NeedRoot(t)
	}
	command, options := newProject(t, r, plan)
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
	forEachRelease(t, func(t *testing.T, r release) {
		plan := suite.Plan{Harness: r.harness, Workers: 2, Files: suite.Uniform(2, 4, suite.Test{Millis: 100})}
		if r.harness == "playwright" {
			plan.Browser = testkit.HeadlessShell(t)
		}
		// In Node.js, the heavy test sets off the collection that the leak survives.
		plan.Files[1].Tests[1].Keeps = 100
		plan.Files[1].Tests[2].Takes = 200
		plan.Files[0].Tests[3].Flaky = true
		result := runSuite(t, "bpf", r, plan)

		if got, want := result.RankedMarks()[0], plan.Mark("f1", "t2"); got.Name != want || got.Kind != "test" {
			t.Errorf("the %s %q grew the most, want the test %q", got.Kind, got.Name, want)
		}
		if got, want := result.MarksThatKept(40<<20), plan.Mark("f1", "t1"); len(got) != 1 || got[0].Name != want {
			t.Errorf("%d marks kept memory, want only %q", len(got), want)
		}
		for _, file := range plan.Files {
			for _, test := range file.Tests {
				want := "passed"
				if test.Flaky && r.harness != "pytest" {
					want = "failed passed"
				}
				mark := markNamed(t, result.Report, plan.Mark(file.Name, test.Name))
				if got := outcomesOf(mark); got != want {
					t.Errorf("%s has the spans %q, want %q", mark.Name, got, want)
				}
				if worker := result.Index().Process(*mark.Spans[0].Process); worker.Label != r.harness+" worker" {
					t.Errorf("%s ran in %q", mark.Name, worker.Label)
				}
			}
		}
		if result.Processes[0].Label != r.harness || len(result.Warnings) > 0 {
			t.Errorf("the harness is called %q; warnings: %q", result.Processes[0].Label, result.Warnings)
		}
	})
}

// outcomesOf has a word for each span.
func outcomesOf(m report.Mark) string {
	var words []string
	for _, span := range m.Spans {
		words = append(words, *cmp.Or(span.Outcome, new("unknown")))
	}
	return strings.Join(words, " ")
}

// Each test is named for how it ends.
func TestEachTestHasItsOutcome(t *testing.T) {
	const node = `test("passed", () => {});
		test("failed", () => { throw new Error("fails"); });
		test.skip("skipped", () => {});
		`
	sources := map[string]string{
		"jest":   node + `test.failing("passed as expected", () => { throw new Error("fails"); });`,
		"vitest": node + `test("skipped late", (t) => t.skip()); test.fails("passed as expected", () => expect(1).toBe(2));`,
		"playwright": `const { test } = require("@playwright/test");
			test("passed", () => {});
			test("skipped", () => test.skip());
			test("passed as expected", () => { test.fail(); throw new Error("fails"); });
			test("failed", () => { throw new Error("fails"); });`,
		"pytest": `import pytest
@pytest.fixture
def broken():
    yield
    assert False
def test_passed(): pass
def test_failed(): assert False
def test_failed_in_teardown(broken): pass
@pytest.mark.skip
def test_skipped(): pass
def test_skipped_late(): pytest.skip()
@pytest.mark.xfail
def test_passed_as_expected(): assert False
`,
	}
	forEachRelease(t, func(t *testing.T, r release) {
		result := runFile(t, r, suite.Plan{}, sources[r.harness])
		names := regexp.MustCompile(`(?:"|test_)((passed|failed|skipped)[\w ]*)`)
		for _, match := range names.FindAllStringSubmatch(sources[r.harness], -1) {
			plan := suite.Plan{Harness: r.harness}
			name := plan.FileMark("f0") + " > " + match[1]
			if r.harness == "pytest" {
				name = plan.FileMark("f0") + "::test_" + match[1]
			}
			// Playwright and Vitest try a failed test again, and Vitest up to 4 also one that is expected to fail.
			if got := outcomesOf(markNamed(t, result.Report, name)); got != match[2] && got != match[2]+" "+match[2] {
				t.Errorf("%s has the spans %q", name, got)
			}
		}
	})
}

func TestOneVitestWorkerAtATimeIsNotTwo(t *testing.T) {
	t.Parallel()
	plan := suite.Plan{Harness: "vitest", Workers: 1, Files: suite.Uniform(3, 1, suite.Test{Takes: 60})}
	w := runSuite(t, "bpf", release{"vitest", "node-newest"}, plan).Workers
	if w == nil || w.Count != 1 || w.EachBytes < 60<<20 {
		t.Errorf("the workers are %+v", w)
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
			result := runSuite(t, "procfs", release{harness: a.Harness}, plan)
			if got, want := result.RankedMarks()[0], plan.FileMark("f1"); got.Name != want || got.Kind != "file" {
				t.Errorf("the %s %q grew the most, want the file %q", got.Kind, got.Name, want)
			}
			for _, m := range result.Marks {
				if (m.Kind == "load") != strings.HasSuffix(m.Name, " (loading)") {
					t.Errorf("%q is of the kind %q", m.Name, m.Kind)
				}
			}
			// A worker's last marks reach brood when the worker may have ended.
			if got := outcomesOf(markNamed(t, result.Report, plan.Mark("f1", "t2"))); got != "passed" {
				t.Errorf("the last test has the spans %q", got)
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
			result := runSuite(t, "bpf", release{harness: c.plan.Harness}, c.plan, c.flag)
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
			command, options := newProject(t, release{harness: plan.Harness}, plan)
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
			command, options := newProject(t, release{harness: plan.Harness}, plan)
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
			result := runFile(t, release{harness: harness}, suite.Plan{}, source)
			if result.Status != 0 || len(result.Marks) < 2 {
				t.Errorf("status %d, with %d marks\n%s\n%s", result.Status, len(result.Marks), result.Stdout, result.Stderr)
			}
		})
	}
}

// runFile runs a project that has one file, "f0", with the given source.
func runFile(t *testing.T, r release, plan suite.Plan, source string, flags ...string) broodtest.Result {
	t.Helper()
	testkit.NeedRoot(t)
	plan.Harness, plan.Workers = r.harness, 1
	command, options := newProject(t, r, plan)
	must(t, os.WriteFile(filepath.Join(options.Dir, plan.FileMark("f0")), []byte(source), 0o644))
	options.Flags = []string{"--source", "bpf"}
	return broodtest.New(t, options, append(command, flags...)...).Start().Wait()
}

func TestFailedTestsAndCyclesKeepNothingInPython(t *testing.T) {
	t.Parallel()
	result := runFile(t, release{harness: "pytest"}, suite.Plan{}, `kept = []
def test_fails():
    held = b"x" * (90 << 20)
    assert not kept[:0] + [1]
def test_leaves_a_cycle():
    cycle = [b"x" * (70 << 20)]
    cycle.append(cycle)
def test_leaks():
    kept.append(b"x" * (50 << 20))
def test_fails_last():
    test_fails()
`)
	if keepers := result.MarksThatKept(40 << 20); len(keepers) != 1 || keepers[0].Name != "f0_test.py::test_leaks" {
		t.Errorf("want only test_leaks to keep memory:\n%s", result.Stderr)
	}
}

// The first test leaves garbage. The second looks for any sign of a collection that the runtime did not choose.
func TestAnAdapterForcesNoCollection(t *testing.T) {
	const node = `const { PerformanceObserver, constants } = require("node:perf_hooks");
		const flags = [];
		new PerformanceObserver((list) => flags.push(...list.getEntries().map((entry) => entry.detail.flags)))
			.observe({ entryTypes: ["gc"] });
		test("leaves garbage", () => void Buffer.alloc(60 << 20, 1));
		test("finds no sign", async () => {
			while (flags.length === 0) await new Promise((resolve) => setTimeout(resolve, 10, new Array(1e6).fill(0)));
			expect(flags.filter((flag) => flag & constants.NODE_PERFORMANCE_GC_FLAGS_FORCED)).toEqual([]);
		}, 60_000);`
	const python = `import gc
gc.disable()
counts = gc.get_stats()
def test_leaves_garbage():
    cycle = [b"x" * (60 << 20)]
    cycle.append(cycle)
def test_finds_it():
    assert (gc.get_stats(), gc.callbacks, gc.isenabled()) == (counts, [], False)
`
	for harness, source := range map[string]string{"jest": node, "pytest": python} {
		t.Run(harness, func(t *testing.T) {
			t.Parallel()
			if result := runFile(t, release{harness: harness}, suite.Plan{}, source); result.Status != 0 {
				t.Errorf("status %d\n%s\n%s", result.Status, result.Stdout, result.Stderr)
			}
		})
	}
}

func TestAWorkersFirstTestHasItsBeforeEach(t *testing.T) {
	t.Parallel()
	plan := suite.Plan{Browser: testkit.HeadlessShell(t)}
	result := runFile(t, release{harness: "playwright"}, plan, `const { test } = require("@playwright/test"), kept = [];
		test.beforeEach(({ page }) => void kept.push(page, Buffer.alloc(150 << 20, 1)));
		test("first", () => {});`)
	first := markNamed(t, result.Report, "f0.spec.cjs > first")
	if len(first.Spans) != 1 || *first.GrewBytes < 140<<20 || *first.GrewBytes > 210<<20 {
		t.Errorf("want one span, with the hook and without the browser:\n%s", result.Stderr)
	}
}
