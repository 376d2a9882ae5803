package agent_test

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/findings"
	"github.com/brood/brood/internal/testkit"
)

func TestASecondStopAppliesKeepToEveryMark(t *testing.T) {
	withAgent(t, func(h *host) {
		h.shell(alice, `brood job start --id build; brood mark suite
			sh -c 'brood mark kept; sleep 600 & `+untilExec("sleep")+`'
			sh -c 'brood mark leaky; tail -f /dev/null &'
			brood job stop --id build --grace 200ms --keep nothing; :`).want(0, "--keep nothing matched no process")

		r := h.stop(alice, "build", "--keep", "sleep", "--keep", "brood", "--keep", "slepe").want(0).report()
		leaked := map[string]int{"": r.Totals.Leaked}
		for _, mark := range r.Marks {
			leaked[mark.Name] = mark.Leaked
		}
		if want := map[string]int{"": 1, "suite": 1, "kept": 0, "leaky": 1}; !maps.Equal(leaked, want) {
			t.Errorf("the leaks by mark are %v, want %v", leaked, want)
		}
		if len(r.Warnings) != 2 || !strings.Contains(r.Warnings[1], "--keep slepe ") {
			t.Errorf("want a warning for each stop's typo, got %q", r.Warnings)
		}
	})
}

func TestAProcessThatProcHidesIsNotReportedAsEnded(t *testing.T) {
	isolate(t, func(h *host) {
		must(t, unix.Mount("proc", "/proc", "proc", 0, "hidepid=2"))
		h.start()
		// A program that its user may run but not read is not dumpable, so hidepid hides its process.
		guarded := filepath.Join(h.dir, "guarded")
		h.exec(root, "install", "-m", "111", testkit.NeedProgram(t, "sleep"), guarded).want(0)
		script := guarded + " 600 & while [ -e /proc/$! ]; do sleep 0.05; done"
		result := h.newRun(alice, []string{"--grace=100ms", "--kill-leaks"}, "sh", "-c", script).Start().Wait()
		if len(result.Leaks) != 1 || !isRunning(result.Index().Process(result.Leaks[0].Root).PID) {
			t.Fatalf("want one leak that still runs, got %+v", result.Leaks)
		}
		if l := result.Leaks[0]; l.Outcome != report.Survived || !strings.Contains(l.Reason, "/proc hides it") {
			t.Errorf("got %+v", l)
		}
	})
}

func TestCleanUpWarnsWhenTheAgentHasLostTheJob(t *testing.T) {
	t.Parallel()
	for name, restarts := range map[string]bool{"gone": false, "restarted": true} {
		t.Run(name, func(t *testing.T) {
			withAgent(t, func(h *host) {
				const script = "sleep 600 & echo ready; read _; true"
				job := h.newRun(alice, []string{"--grace=0s", "--kill-leaks", "--quiet"}, "sh", "-c", script)
				input, err := job.Cmd.StdinPipe()
				must(t, err)
				job.Start()
				testkit.Eventually(t, "the job", func() bool { return job.Stdout() != "" })
				_ = h.stopAgent(unix.SIGKILL)
				if restarts {
					h.start()
				}
				must(t, input.Close())
				result := job.Wait()
				if len(result.Warnings) != 1 || !strings.Contains(result.Stderr, "clean-up may have missed leaks") {
					t.Errorf("the warnings are %q, and stderr has:\n%s", result.Warnings, result.Stderr)
				}
			})
		})
	}
}

func TestABrowserIsOrphanedOnlyWhenItsOwnerIsGone(t *testing.T) {
	withAgent(t, func(h *host) {
		profile := h.browserProfile()
		pool := filepath.Join(h.dir, "pool.sh")
		// The second child keeps the script from being a mere wrapper of the browser.
		must(t, os.WriteFile(pool, []byte(`sleep 600 & "$@" >/dev/null 2>&1 & wait`), 0o644))
		script := `sh "$@" & ` + untilBrowserListens(profile)
		command := append([]string{"sh", "-c", script, "sh", pool}, h.browser(profile)...)
		job := h.newRun(alice, []string{"--grace=0s", "--kill-leaks", "--keep=pool.sh"}, command...)
		job.Cmd.Env = append(job.Cmd.Env, "HOME="+profile, "TMPDIR="+profile)
		id := job.Start().Wait().Job.ID

		trees := decode[findings.Scan](h.brood(root, "leaks", "--json")).Trees
		if len(trees) != 1 || trees[0].Verdict != findings.Held {
			t.Fatalf("want the kept daemon listed as held, got %+v", trees)
		}
		trees = decode[findings.Scan](h.brood(root, "ps", "--json")).Trees
		if len(trees) != 1 || trees[0].Orphaned || trees[0].Owner.Name != "sh pool.sh" {
			t.Fatalf("want one browser of sh pool.sh, got %+v", trees)
		}

		must(t, unix.Kill(trees[0].Owner.PID, unix.SIGKILL))
		tree := h.awaitTree(root, id)
		if tree.Verdict != findings.Leaked || tree.Owner.Name != "sh pool.sh" || !tree.Owner.Ended {
			t.Errorf("want it leaked by sh pool.sh, got %s by %+v", tree.Verdict, tree.Owner)
		}
	})
}
