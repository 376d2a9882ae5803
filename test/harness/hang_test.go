//go:build browsers

package harness_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
	"github.com/brood/brood/internal/testkit/suite"
)

// Each file hangs beside another whose tests pass. The pattern is that of the chain's lines in a warning.
func TestAHangIsTracedFromItsTestToItsCulprit(t *testing.T) {
	for harness, c := range map[string]struct{ source, want string }{
		"playwright": {
			`const { test } = require("@playwright/test");
			test("loads", async ({ page }) => {
				const server = require("node:http").createServer(() => {}).listen(0, "127.0.0.1");
				await require("node:events").once(server, "listening");
				await page.goto("http://127.0.0.1:" + server.address().port);
			});`,
			`in "f0.spec.cjs > loads", .*\n.*chromium's \w+ .* has no answer from 127\.0\.0\.1:\d+, playwright worker`,
		},
		"jest": {
			`test("asks", (done) => void require("node:child_process").exec("head -n 1", done), 600_000);`,
			`in "f0.test.cjs > asks", .*\n.*jest worker .*\n.* head \(pid \d+\) waits for input on stdin`,
		},
		"pytest": {
			`import subprocess
def test_counts(): subprocess.Popen(["seq", "1000000"], stdout=subprocess.PIPE).wait()`,
			`in "f0_test.py::test_counts", .*deadlock\n.*pytest worker .*\n.* seq \(pid \d+\) is blocked writing`,
		},
	} {
		t.Run(harness, func(t *testing.T) {
			t.Parallel()
			testkit.NeedRoot(t)
			plan := suite.Plan{Harness: harness, Workers: 2, Files: suite.Uniform(2, 2, suite.Test{})}
			if harness == "playwright" {
				plan.Browser = testkit.HeadlessShell(t)
			}
			command, options := newProject(t, release{harness: harness}, plan)
			must(t, os.WriteFile(filepath.Join(options.Dir, plan.FileMark("f0")), []byte(c.source), 0o644))
			options.Flags = []string{"--source", "bpf", "--warn-stall", "2s", "--kill-leaks"}
			job := broodtest.New(t, options, command...).Start()
			defer func() {
				must(t, job.Cmd.Process.Signal(syscall.SIGTERM))
				if output := job.Wait().Stderr; t.Failed() || !strings.Contains(output, "on "+harness+" worker (pid") {
					t.Errorf("want the chain, and the test's worker:\n%s", output)
				}
			}()
			want := regexp.MustCompile(c.want)
			testkit.Eventually(t, "the chain", func() bool { return want.MatchString(job.Stderr()) })
		})
	}
}
