//go:build browsers

package leaks

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/findings"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
	"github.com/brood/brood/procfs"
)

const (
	done        = temp + "/done"
	agentSocket = temp + "/agent/socket"
)

func (s browserSetup) command(h host) []string {
	return slices.Concat([]string{paths.node, paths.testdata + "/drive.js"}, s.arguments(h), testkit.OfflineFlags(0))
}

// startJob starts a job. Its command must end once the file $DONE exists. The source is a value
// of --source, or "agent".
func (h host) startJob(source string, options broodtest.Options, command ...string) *broodtest.Job {
	h.Helper()
	h.must(os.RemoveAll(done))
	flags := []string{"--source", strings.Replace(source, "agent", "auto", 1), "--grace", testkit.Timeout.String()}
	options.Flags = append(flags, options.Flags...)
	options.Dir = temp
	options.Env = []string{"DONE=" + done, "BROOD_SOCKET=" + agentSocket}
	return broodtest.New(h, options, command...).Start()
}

// openPage starts a job, and waits until its browser shows a page.
func (h host) openPage(s browserSetup, source string, options broodtest.Options) *broodtest.Job {
	h.Helper()
	job := h.startJob(source, options, s.command(h)...)
	h.awaitPage(job)
	return job
}

func (h host) awaitPage(job *broodtest.Job) {
	h.Helper()
	testkit.Eventually(h, "a page", func() bool {
		if stat, err := procfs.Default().Stat(job.Cmd.Process.Pid); err != nil || stat.Ended() {
			h.Fatalf("the job ended without a page:\n%s", job.Stderr())
		}
		return job.Stdout() != ""
	})
}

// awaitPoll is [untilPolled] for a test that runs beside the job.
func (h host) awaitPoll(job *broodtest.Job) {
	h.Helper()
	h.must(testkit.Command(h, "env", "REPORT="+job.ReportPath(), "sh", "-c", untilPolled).Run())
}

// finishJob lets the job's command end, and checks brood's exit status.
func (h host) finishJob(job *broodtest.Job, status int) broodtest.Result {
	h.Helper()
	h.write(done, "")
	result := job.Wait()
	if result.Status != status || *result.Job.Status != 0 {
		h.Fatalf("status %d, want %d from a command that passed\n%s", result.Status, status, result.Stderr)
	}
	return result
}

func (h host) startAgent() {
	h.detach(paths.brood, "agent", "--state-dir", h.mkdir(temp+"/agent")+"/state", "--socket", agentSocket)
	testkit.Eventually(h, "the agent", func() bool { return exists(agentSocket) })
}

func (h host) expectFamily(result broodtest.Result, family string) {
	h.Helper()
	if len(result.Browsers) != 1 || result.Browsers[0].Family != family {
		h.Fatalf("want one browser of the family %s, got %s\n%s", family, dump(result.Browsers), result.Stderr)
	}
}

// rolesInProc derives roles without brood, from the names that the browsers give their processes.
func (h host) rolesInProc() map[int]report.Role {
	byName := map[string]report.Role{
		"Web Content": "renderer", "Isolated Web Co": "renderer", "Privileged Cont": "renderer", "WebExtensions": "extension",
		"Socket Process": "utility", "RDD Process": "utility", "Utility Process": "utility",
		"crashhelper": "crashpad", "geckodriver": "driver", "chrome_crashpad": "crashpad",
		"WebKitWebDriver": "driver", "MiniBrowser": "browser", "WebKitWebProces": "renderer", "WebKitNetworkPr": "utility",
	}
	roles := map[int]report.Role{}
	for _, stat := range h.otherProcesses() {
		if role, known := byName[stat.Name]; known && stat.Threads > 1 { // One with a single thread is a brief fork.
			roles[stat.PID] = role
		}
	}
	return roles
}

func TestRealProcessesAndRoles(t *testing.T) {
	withBrowsers(t, append([]browserSetup{geckoSetup}, oneOfEachFamily...), func(h host, s browserSetup) {
		sources := []string{"bpf", "procfs", "agent"}
		if s.tool == "geckodriver" {
			sources = sources[:1]
		}
		for _, source := range sources {
			options := broodtest.Options{Flags: []string{"--max-renderer", "1M"}}
			trace := broodtest.Trace(testkit.TempDir(h))
			switch source {
			case "bpf":
				options.Wrapper = trace.Wrapper(h.T)
			case "procfs":
				options.Flags = append(options.Flags, checkpoints)
			case "agent":
				h.startAgent()
			}
			job := h.openPage(s, source, options)
			h.awaitRoles(s.roles...)
			want := h.rolesInProc()
			if source == "procfs" {
				h.awaitPoll(job)
			}
			result := h.finishJob(job, 123)
			if stored, _ := filepath.Glob(temp + "/agent/state/*/*/*.json"); (len(stored) > 0) != (source == "agent") {
				h.Fatalf("%s: the agent has the reports %q", source, stored)
			}

			h.expectFamily(result, s.family)
			if source == "bpf" {
				trace.Check(h.T, result.Report)
			}
			missing := slices.Clone(s.roles)
			for _, p := range result.Processes {
				missing = slices.DeleteFunc(missing, func(role string) bool { return role == string(p.Role) })
				if role, known := want[p.PID]; known && (p.Role != role || role != "driver" && p.Browser == nil) {
					h.Errorf("%s: %s has the role %q and the flags %q, want %s in the browser",
						source, p.TitleWithPID(), p.Role, p.Flags, role)
				}
				delete(want, p.PID)
			}
			if len(missing) > 0 || len(want) > 0 {
				h.Errorf("%s: the report lacks the roles %q and the processes %v", source, missing, want)
			}
			profile := result.Browsers[0].Profile
			if s.harness != "" && (profile == nil || !strings.HasPrefix(*profile, temp+"/")) {
				h.Errorf("%s: the profile is %s", source, dump(profile))
			}
		}
	})
}

// A false crash or leak would come of a race at the browser's end, so `make bench-browsers` asks for many runs.
func TestRealHealthyRuns(t *testing.T) {
	runs, err := strconv.Atoi(cmp.Or(os.Getenv("BROOD_HEALTHY_RUNS"), "2"))
	if err != nil {
		t.Fatal(err)
	}
	withBrowsers(t, oneOfEachFamily, func(h host, s browserSetup) {
		for range runs {
			options := broodtest.Options{Flags: []string{"--fail-on-crash", "--fail-on-leak"}}
			result := h.finishJob(h.startJob("bpf", options, s.command(h)...), 0)
			h.expectFamily(result, s.family)
			if !result.Evidence.Complete {
				h.Fatalf("the evidence is incomplete: %q", result.Evidence.Reasons)
			}
		}
	})
}

func TestRealCrashedRenderer(t *testing.T) {
	withBrowsers(t, oneOfEachFamily, func(h host, s browserSetup) {
		// WebKitWebDriver does not close a browser whose page has crashed.
		job := h.openPage(s, "bpf", broodtest.Options{Flags: []string{"--fail-on-crash", "--grace", "1s"}})
		var victim findings.Member
		for _, m := range h.awaitRoles(s.roles...).Members {
			if m.RoleName() == "renderer" && m.MayBeAlive() && (victim.PID == 0 || *m.PrivateBytes > *victim.PrivateBytes) {
				victim = m
			}
		}
		// The signal is repeated, because a JavaScript engine's handler may swallow the first one.
		for next := time.Now(); victim.MayBeAlive(); time.Sleep(20 * time.Millisecond) {
			if time.Now().After(next) {
				_ = syscall.Kill(victim.PID, syscall.SIGSEGV) // It may have just ended.
				next = time.Now().Add(2 * time.Second)
			}
		}
		result := h.finishJob(job, 123)
		crashed := slices.DeleteFunc(result.Processes, func(p report.Process) bool { return !p.Crashed })
		if len(crashed) != 1 || crashed[0].PID != victim.PID || crashed[0].Role != "renderer" {
			h.Errorf("want the renderer %d as the one crash, got %s", victim.PID, dump(crashed))
		} else if !slices.Contains(result.Deaths, report.Death{Process: crashed[0].ID, Cause: report.Fault}) {
			h.Errorf("its death is not among %s", dump(result.Deaths))
		}
	})
}

// leaking returns a command that runs another in the background, and exits without it once
// the file $DONE exists.
func leaking(command ...string) []string {
	return append([]string{"sh", "-c", `"$@" & until [ -e "$DONE" ]; do sleep 0.05; done`, "sh"}, command...)
}

var cleanUp = broodtest.Options{Flags: []string{"--grace", "100ms", "--kill-leaks", "--remove-profiles"}}

func TestRealJobCleansUp(t *testing.T) {
	withBrowsers(t, []browserSetup{firefoxSetup, webKitSetup}, func(h host, s browserSetup) {
		h.startAgent()
		for _, source := range []string{"agent", "procfs"} {
			before := len(h.otherProcesses())
			job := h.startJob(source, cleanUp, leaking(append([]string{"env", "-u", "DONE"}, s.command(h)...)...)...)
			h.awaitPage(job)
			tree := h.awaitRoles(s.roles...)
			h.must(syscall.Kill(tree.Owner.PID, syscall.SIGKILL)) // Otherwise the harness would clean up by itself.
			result := h.finishJob(job, 0)
			if left := h.otherProcesses(); len(left) != before {
				h.Fatalf("%s: these still run: %s\n%s", source, dump(left), result.Stderr)
			}
			if s.harness != "" && (len(result.Profiles) != 1 || !result.Profiles[0].Removed || exists(*tree.Profile)) {
				h.Errorf("%s: want the profile removed, got %s", source, dump(result.Profiles))
			}
		}
	})
}

// The headless shell has no crash handler, and so no child at all. It has ended
// before the report is made, when /proc no longer has it.
func TestRealSingleProcessChromium(t *testing.T) {
	isolate(t, func(h host) {
		h.needNodeModules()
		h.isolateDesktop()
		flags := append(testkit.OfflineFlags(0), "--single-process", "--no-zygote",
			"--headless", "--remote-debugging-port=0", "--user-data-dir="+temp+"/p", "about:blank")
		for _, program := range []string{testkit.HeadlessShell(h), testkit.Chromium(h)} {
			for _, source := range []string{"bpf", "procfs"} {
				h.must(os.RemoveAll(temp + "/p"))
				command := append([]string{"sh", "-c", `"$@" & wait`, "sh", program}, flags...)
				job := h.startJob(source, broodtest.Options{Flags: []string{checkpoints}}, command...)
				h.activePort(temp + "/p")
				tree := h.awaitRoles("browser")
				h.awaitPoll(job)
				main := slices.IndexFunc(tree.Members, func(m findings.Member) bool { return m.RoleName() == "browser" })
				h.must(syscall.Kill(tree.Members[main].PID, syscall.SIGKILL))
				result := h.finishJob(job, 0)
				h.expectFamily(result, "chromium")
				if dump(result.Browsers[0].Profile) != dump(temp+"/p") || dump(tree.Profile) != dump(temp+"/p") {
					h.Errorf("%s: the job has %s, and the host the profile %s", source, dump(result.Browsers), dump(tree.Profile))
				}
			}
		}
	})
}
