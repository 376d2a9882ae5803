package agent_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

func TestOnlyWhatBeganInAJobLeaks(t *testing.T) {
	withAgent(t, func(h *host) {
		r := h.shell(alice, `
			sleep 600 & `+untilExec("sleep")+`
			GITLAB_CI=true CI_JOB_ID=7 brood job start --id build
			tail -f /dev/null & `+untilExec("tail")+`
			sh -c 'brood job stop --id build --grace 300ms --json - --kill-leaks | cat; :'`).want(0).report()

		leaks, older := processesNamed(r, "tail"), processesNamed(r, "sleep")
		if r.Totals.Leaked != 1 || len(leaks) != 1 || !leaks[0].Leaked || isRunning(leaks[0].PID) {
			t.Errorf("leaks %+v, want only tail, ended", r.Leaks)
		}
		if len(older) != 1 || !older[0].Adopted || !isRunning(older[0].PID) {
			t.Errorf("the older process is %+v, want it adopted and alive", older)
		}
		if stored := h.show(alice, "build").report(); stored.Job.CI == nil || stored.Job.CI.Run != "7" {
			t.Errorf("the stored report names the CI job as %+v", stored.Job.CI)
		}
	})
}

func TestTheAgentClosesAJobWhoseRootEnds(t *testing.T) {
	withAgent(t, func(h *host) {
		h.shell(alice, `brood job start --id build
			sleep 600 & `+untilExec("sleep")+`
			tail -f /dev/null & `+untilExec("tail")+`
			exit 5`).want(5)
		h.awaitNoOpenJob()
		r := h.show(alice, "build").want(0).report()
		if !r.Evidence.Complete || r.Totals.Leaked != 2 || *r.Job.Status != 5 {
			t.Errorf("evidence %+v, totals %+v", r.Evidence, r.Totals)
		}

		r = h.stop(alice, "build", "--keep", "tail", "--kill-leaks", "--fail-on-leak").want(123).report()
		sleep, tail := processesNamed(r, "sleep")[0], processesNamed(r, "tail")[0]
		if r.Totals.Leaked != 1 || isRunning(sleep.PID) || !isRunning(tail.PID) {
			t.Errorf("leaks %+v, want sleep ended and tail kept", r.Leaks)
		}
	})
}

func TestAnIDCanBeUsedAgain(t *testing.T) {
	withAgent(t, func(h *host) {
		start := []string{"job", "start", "--id", "nightly", "--pid", h.sleeper(alice)}
		stop := []string{"job", "stop", "--id", "nightly", "--json", "-"}
		h.brood(alice, start...).want(0)
		h.brood(alice, start...).want(1, "still open")
		if r := h.show(alice, "nightly").report(); !r.Job.Open || r.Totals.RSSBytes == nil {
			t.Errorf("an open job shows as %+v with %+v", r.Job, r.Totals)
		}
		first := h.brood(alice, stop...).want(0).stdout
		if again := h.brood(alice, stop...).want(0).stdout; again != first {
			t.Errorf("a second stop gave\n%s\nand the first\n%s", again, first)
		}
		h.brood(alice, start...).want(0)
		if h.brood(alice, stop...).want(0).stdout == first || h.show(alice, "nightly@1").stdout != first {
			t.Error("each use of the ID should have its own report")
		}
		h.brood(alice, "job", "list").want(0, "nightly@1", "nightly@2")
	})
}

func TestRunThroughTheAgent(t *testing.T) {
	isolate(t, func(h *host) {
		h.start("--max-jobs", "1")
		// The sleep outlives the agent's default grace of 2 s, but not the client's grace.
		late := h.newRun(alice, []string{"--grace", "1m"}, "sh", "-c", "sleep 2.5 & exit 7", "hunter2").Start().Wait()
		if late.Status != 7 || late.Totals.Processes != 2 || late.Totals.Leaked != 0 || !late.Evidence.Complete {
			t.Errorf("status %d\n%s", late.Status, late.Stderr)
		}
		if strings.Contains(h.show(alice, late.Job.ID).want(0).stdout+h.log(), "hunter2") {
			t.Error("an argument was stored or logged")
		}

		script := filepath.Join(h.dir, "no-shebang")
		must(t, os.WriteFile(script, []byte("exit 9\n"), 0o755))
		second := h.newRun(alice, nil, script).Start().Wait()
		if second.Status != 9 || second.Totals.Processes != 1 || len(h.jobs(alice)) != 2 {
			t.Errorf("after a failed exec: status %d, jobs %+v\n%s", second.Status, h.jobs(alice), second.Stderr)
		}

		h.brood(alice, "job", "start", "--id", "a", "--pid", h.sleeper(alice)).want(0)
		h.brood(alice, "job", "start", "--id", "b", "--pid", h.sleeper(alice)).want(1, "too many open jobs")
		h.brood(alice, "run", "true").want(0, "polling /proc", "too many open jobs")
		h.brood(bob, "run", "--require-complete", "true").want(0)
	})
}

// startBlockedRun starts a `brood run`, and returns once its command runs. The command exits
// with 3 when release is called.
func (h *host) startBlockedRun(flags ...string) (job *broodtest.Job, release func()) {
	job = h.newRun(alice, flags, "sh", "-c", "echo began; read go; exit 3")
	input, err := job.Cmd.StdinPipe()
	must(h.t, err)
	job.Start()
	testkit.Eventually(h.t, "the command", func() bool { return job.Stdout() != "" || !isRunning(job.Cmd.Process.Pid) })
	if job.Stdout() == "" {
		h.t.Fatal(job.Stderr())
	}
	return job, func() { _ = input.Close() }
}

func TestRunOutlivesTheAgent(t *testing.T) {
	t.Parallel()
	for name, disrupt := range map[string]func(*host){
		"killed":    func(h *host) { _ = h.stopAgent(syscall.SIGKILL) },
		"frozen":    func(h *host) { must(h.t, h.agent.Process.Signal(syscall.SIGSTOP)) },
		"restarted": func(h *host) { _ = h.stopAgent(syscall.SIGKILL); h.start() },
		"reloaded":  func(h *host) { must(h.t, h.stopAgent(syscall.SIGTERM)); h.start() },
	} {
		t.Run(name, func(t *testing.T) {
			withAgent(t, func(h *host) {
				job, release := h.startBlockedRun("--grace", "1h")
				disrupt(h)
				release()
				result := job.Wait()
				wantIncomplete(t, result.Report, "the agent")
				if result.Status != 3 || len(result.Processes) != 1 || *result.Processes[0].Exit.Code != 3 {
					t.Errorf("status %d with %+v", result.Status, result.Processes)
				}
				if name != "reloaded" && result.Totals.PeakPrivateBytes != nil {
					t.Error("the peak is unknown, and should be null")
				}
				h.brood(alice, "report", job.ReportPath()).want(0, "incomplete")
			})
		})
	}
}

func TestRunPollsIfTheAgentIsFrozen(t *testing.T) {
	withAgent(t, func(h *host) {
		must(t, h.agent.Process.Signal(syscall.SIGSTOP))
		h.brood(alice, "run", "true").want(0, "does not answer", "polling /proc")
	})
}

func TestTheAgentClosesTheJobOfAKilledClient(t *testing.T) {
	withAgent(t, func(h *host) {
		job, _ := h.startBlockedRun()
		must(t, job.Cmd.Process.Kill())
		h.awaitNoOpenJob()
		wantIncomplete(t, h.show(alice, h.jobs(alice)[0].ID).report(), "brood run ended before its command")
	})
}

// Copies of bash stand in for the CI runners. They have the runners' names, and start hooks and
// steps as the real ones do.
func TestShippedHooks(t *testing.T) {
	withAgent(t, func(h *host) {
		hooks := filepath.Join(h.dir, "hooks")
		h.shell(root, "cp -R "+testkit.RepoRoot(t)+"/deploy/hooks "+hooks+"; chmod -R a+rX "+hooks).want(0)
		runner := func(uid int, name, script string, env ...string) commandResult {
			cmd := h.command(uid, broodtest.Copy(t, testkit.NeedProgram(t, "bash"), name), "-c", script+"; exit $?")
			cmd.Env = slices.Concat(cmd.Env, []string{"BROOD_STOP_FLAGS=--grace 100ms --kill-leaks --fail-on-leak"}, env)
			return h.finish(cmd)
		}
		check := func(id, rootName string) {
			t.Helper()
			r := h.show(alice, id).want(0).report()
			sleeps := processesNamed(r, "sleep")
			if r.Processes[0].Name != rootName || r.Totals.Leaked != 1 || isRunning(sleeps[0].PID) {
				t.Errorf("%s has the root %s and the leaks %+v", id, r.Processes[0].Name, r.Leaks)
			}
		}

		leak := filepath.Join(h.dir, "leak.sh")
		must(t, os.WriteFile(leak, []byte("sleep 600 & "+untilExec("sleep")), 0o644))
		summary := filepath.Join(testkit.UserTempDir(t, alice), "summary.md")
		github := "bash -e " + hooks + "/job-started.sh; sh " + leak + "; bash -e " + hooks + "/job-completed.sh"
		env := []string{
			"GITHUB_RUN_ID=17", "GITHUB_RUN_ATTEMPT=2", "GITHUB_JOB=e2e", "RUNNER_NAME=big box/1",
			"GITHUB_STEP_SUMMARY=" + summary,
		}
		runner(alice, "Runner.Worker", github, env...).want(123)
		check("gh-17-2-big_box_1-e2e", "Runner.Worker")
		h.shell(root, "grep -q sleep "+summary).want(0)
		runner(alice, "Runner.Worker", github, append(env, "BROOD_SOCKET="+h.dir+"/none")...).want(0, "::warning::")

		for id, last := range map[int]int{1: 0, 2: 1} {
			step := fmt.Sprintf(`set -eo pipefail; : | eval ". %s/gitlab.sh; . %s; (exit %d); echo post_build"; exit 0`,
				hooks, leak, last)
			gitlab := `echo "$STEP" | sh -c 'setpriv --reuid ` + strconv.Itoa(alice) + ` bash; exit $?'`
			runner(root, "gitlab-runner", gitlab, "STEP="+step, "CI_JOB_ID="+strconv.Itoa(id)).want(cmp.Or(last, 123))
			check("gl-"+strconv.Itoa(id), "bash")
		}
	})
}
