//go:build browsers

package harness_test

import (
	"strings"
	"testing"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/suite"
	"github.com/brood/brood/internal/view/digest"
)

func TestTheFailureBeginsInTheFirstTestThatFailedForGood(t *testing.T) {
	// The first test expects its child to crash, and the second passes on a retry where the harness has those.
	const node = `const crash = () => require("node:child_process").spawnSync("sh", ["-c", "ulimit -c 0; kill -SEGV $$"]);
		test("crash", () => expect(crash().signal).toBe("SIGSEGV"));
		test("flaky", () => expect(once("flaky")).toBe(false));
		test("first", () => expect(1).toBe(2));
		test("second", () => expect(1).toBe(2));`
	const playwright = `const { test, expect } = require("@playwright/test");`
	for name, c := range map[string]struct {
		harness, source string
		// The failure's process has this label, and its explanation these words.
		test, process string
		words         []string
	}{
		"Jest":       {"jest", once + `jest.retryTimes(1);` + node, "first", "jest", []string{"began in test"}},
		"Playwright": {"playwright", once + playwright + node, "first", "playwright worker", []string{"began in test"}},
		"a renderer's crash": {
			"playwright", playwright + `test.describe.configure({ retries: 0 });
			test("crashes", async ({ page }) => {
				const crashed = page.waitForEvent("crash");
				await page.goto("chrome://crash").catch(() => {});
				await crashed;
				await page.evaluate("1");
			});`,
			"crashes", "renderer", []string{"Cause: renderer"},
		},
		"a worker's crash": {
			"pytest", "import ctypes\ndef test_passes(): pass\ndef test_crashes(): ctypes.string_at(0)\n",
			"crashes", "pytest worker", []string{"Cause: pytest worker", "SIGSEGV"},
		},
		"a leak of descriptors": {
			"pytest", `import os, resource
resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
def test_leaks(): [os.open("/dev/null", 0) for _ in range(200)]
def test_passes(): pass
def test_suffers(): [open("/dev/null") for _ in range(60)]
`,
			"suffers", "pytest worker", []string{"ulimit -n is 256", `test_leaks" left the most open: 200 files`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var plan suite.Plan
			if c.harness == "playwright" {
				plan.Browser = testkit.HeadlessShell(t)
			}
			result := runFile(t, release{harness: c.harness}, plan, c.source)
			t.Log(result.Stdout, result.Stderr)
			f := result.Failure
			if f == nil {
				t.Fatal("the report has no failure")
			}
			label := result.Index().Process(f.Process).Label
			if label != c.process || !strings.HasSuffix(f.Mark, c.test) || f.After != "" {
				t.Errorf("the failure is %+v in %s, want the test %s in %s", f, label, c.test, c.process)
			}
			e := digest.Failure(result.Report)[0]
			for _, want := range c.words {
				if got := e.Label + ": " + e.Words(); !strings.Contains(got, want) {
					t.Errorf("%q lacks %q", got, want)
				}
			}
		})
	}
}
