//go:build browsers

package harness_test

import (
	"testing"

	"github.com/brood/brood/internal/testkit/suite"
)

// tries is a file of tests, and what triesOf must give for each.
type tries struct {
	source string
	flags  []string
	want   map[string]string
}

// once is true only the first time, also across workers.
const once = `const once = (name) => !!require("node:fs").mkdirSync(name, { recursive: true });
	`

// Every harness tries a failed test once more.
var triesByHarness = map[string]tries{
	"jest": {
		source: once + `jest.retryTimes(1);
			test("flaky", () => expect(once("flaky")).toBe(false));
			test("slow", () => new Promise(() => {}), 50);
			describe("hook", () => { afterEach(() => expect(1).toBe(2)); test("fails", () => {}); });
			describe("all", () => { beforeAll(() => expect(1).toBe(2)); test("fails", () => {}); });
			test("twin", () => expect(1).toBe(2));
			test("twin", () => {});`,
		want: map[string]string{
			"flaky": "failed passed, 1 retried", "slow": "failed failed, 1 retried",
			"hook > fails": "failed failed, 1 retried", "all > fails": "failed",
			"twin": "failed passed failed, 1 retried",
		},
	},
	"vitest": {
		source: once + `test("flaky", () => expect(once("flaky")).toBe(false));
			test("slow", () => new Promise(() => {}), 50);
			describe("hook", () => { afterEach(() => expect(1).toBe(2)); test("fails", () => {}); });
			describe("all", () => { beforeAll(() => expect(1).toBe(2)); test("never runs", () => {}); });
			test("repeats", { repeats: 2, retry: 0 }, () => expect(once("repeats")).toBe(false));
			test("twin", { retry: 0 }, () => expect(1).toBe(2));
			test("twin", () => {});`,
		want: map[string]string{
			"flaky": "failed passed, 1 retried", "slow": "failed failed, 1 retried",
			"hook > fails": "failed failed, 1 retried", "all > never runs": "skipped",
			"repeats": "failed passed passed", "twin": "failed passed",
		},
	},
	"playwright": {
		source: once + `const { test, expect } = require("@playwright/test");
			test("flaky", () => expect(once("flaky")).toBe(false));
			test("dies", () => { if (once("dies")) process.kill(process.pid, "SIGKILL"); });
			test("slow", async () => { if (once("slow")) { test.setTimeout(50); await new Promise(() => {}); } });
			test.describe("serial", () => {
				test.describe.configure({ mode: "serial" });
				test("steady", () => {});
				test.describe(() => { test.afterEach(() => expect(once("hook")).toBe(false)); test("hook", () => {}); });
			});`,
		want: map[string]string{
			"flaky": "failed passed, 1 retried", "dies": "failed passed, 1 retried", "slow": "failed passed, 1 retried",
			"serial > steady": "passed passed", "serial > hook": "failed passed, 1 retried",
		},
	},
	"pytest": {
		source: `import os, pytest
def once(name): return not os.path.exists(name) and not os.mkdir(name)
@pytest.fixture
def broken(): assert False
@pytest.fixture(scope="module")
def shared(): pass
def test_flaky(): assert not once("flaky")
def test_fixture(broken): pass
def test_divided(request):
    request.getfixturevalue("shared")
    assert not once("divided")
@pytest.mark.xfail(strict=True)
def test_unexpected(): pass
@pytest.mark.flaky(reruns=0)
def test_dies(): os._exit(1)
`,
		flags: []string{"--reruns=1", "--dist=load"},
		want: map[string]string{
			"test_flaky": "failed passed, 1 retried", "test_fixture": "failed failed, 1 retried",
			"test_divided": "failed failed passed, 1 retried", "test_unexpected": "failed failed, 1 retried",
			"test_dies": "failed",
		},
	},
}

func wantTriesOf(t *testing.T, r release, c tries) {
	t.Helper()
	result := runFile(t, r, suite.Plan{}, c.source, c.flags...)
	prefix := suite.Plan{Harness: r.harness}.FileMark("f0") + " > "
	if r.harness == "pytest" {
		prefix = "f0_test.py::"
	}
	t.Log(result.Stdout, result.Stderr)
	for name, want := range c.want {
		mark := markNamed(t, result.Report, prefix+name)
		if got := triesOf(mark); got != want || mark.Retries == nil {
			t.Errorf("%s has %q, want %q", name, got, want)
		}
	}
}

func TestRetriesAreCounted(t *testing.T) {
	forEachRelease(t, func(t *testing.T, r release) { wantTriesOf(t, r, triesByHarness[r.harness]) })
}

func TestPlaywrightsRepeatIsNoRetry(t *testing.T) {
	t.Parallel()
	wantTriesOf(t, release{harness: "playwright"}, tries{
		source: once + `const { test, expect } = require("@playwright/test");
			test("repeats", () => expect(once("repeats")).toBe(false));`,
		flags: []string{"--repeat-each=2", "--retries=0"},
		want:  map[string]string{"repeats": "failed passed"},
	})
}

func TestJestRetriesTheFileOfADeadWorker(t *testing.T) {
	t.Parallel()
	wantTriesOf(t, release{harness: "jest"}, tries{
		source: once + `test("dies", () => { if (once("dies")) process.exit(1); });`,
		// With a limit, Jest starts a worker even for one file.
		flags: []string{"--workerIdleMemoryLimit=2GB"},
		want:  map[string]string{"dies": "failed passed, 1 retried"},
	})
}
