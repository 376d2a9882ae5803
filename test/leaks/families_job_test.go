//go:build browsers

package leaks

import (
	"os"
	"path/filepath"
	"slices"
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

func (r rig) command(h host) []string {
	return slices.Concat([]string{paths["node"], paths["testdata"] + "/drive.js"}, r.arguments(h), testkit.OfflineFlags(0))
}

// begin starts a job that ends once there is a file done.
func (h host) begin(source string, options broodtest.Options, command ...string) *broodtest.Job {
	h.Helper()
	h.must(os.RemoveAll(done))
	options.Flags = append([]string{"--source", strings.Replace(source, "agent", "auto", 1), "--grace", testkit.Patience.String()}, options.Flags...)
	options.Dir, options.Env = temp, []string{"DONE=" + done, "BROOD_SOCKET=" + agentSocket}
	return broodtest.New(h, options, command...).Start()
}

// open begins a job, and waits until its browser shows a page.
func (h host) open(r rig, source string, options broodtest.Options) *broodtest.Job {
	h.Helper()
	job := h.begin(source, options, r.command(h)...)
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

func (h host) finish(job *broodtest.Job, status int) broodtest.Result {
	h.Helper()
	h.write(done, "")
	result := job.Wait()
	if result.Status != status || *result.Job.Status != 0 {
		h.Fatalf("status %d, want %d from a command that passed\n%s", result.Status, status, result.Stderr)
	}
	return result
}

func (h host) startAgent() {
	h.detach(paths["brood"], "agent", "--state-dir", h.mkdir(temp+"/agent")+"/state", "--socket", agentSocket)
	testkit.Eventually(h, "the agent", func() bool { return exists(agentSocket) })
}

func (h host) expectFamily(result broodtest.Result, family string) {
	h.Helper()
	if len(result.Browsers) != 1 || result.Browsers[0].Family != family {
		h.Fatalf("want one browser of the family %s, got %s\n%s", family, dump(result.Browsers), result.Stderr)
	}
}

// rolesInProc names processes by what the browsers themselves write into /proc.
func (h host) rolesInProc() map[int]report.Role {
	byName := map[string]report.Role{
		"Web Content": "renderer", "Isolated Web Co": "renderer", "Privileged Cont": "renderer", "WebExtensions": "extension",
		"Socket Process": "utility", "RDD Process": "utility", "Utility Process": "utility", "crashhelper": "crashpad", "geckodriver": "driver",
		"WebKitWebDriver": "driver", "MiniBrowser": "browser", "WebKitWebProces": "renderer", "WebKitNetworkPr": "utility",
		"chrome_crashpad": "crashpad",
	}
	roles := map[int]report.Role{}
	for _, stat := range h.others() {
		if role, known := byName[stat.Name]; known && stat.Threads > 1 { // The others are brief forks.
			roles[stat.PID] = role
		}
	}
	return roles
}

func TestRealProcessesAndRoles(t *testing.T) {
	withRigs(t, append([]rig{geckoRig}, oneOfEachFamily...), func(h host, r rig) {
		sources := []string{"bpf", "procfs", "agent"}
		if r.tool == "geckodriver" {
			sources = sources[:1]
		}
		for _, source := range sources {
			options, witness := broodtest.Options{Flags: []string{"--max-renderer", "1M"}}, broodtest.Trace(testkit.TempDir(h))
			switch source {
			case "bpf":
				options.Wrapper = witness.Wrapper(h.T)
			case "procfs":
				options.Flags = append(options.Flags, checkpoints)
			case "agent":
				h.startAgent()
			}
			job := h.open(r, source, options)
			h.awaitRoles(r.roles...)
			want := h.rolesInProc()
			if source == "procfs" {
				h.awaitPoll(job)
			}
			result := h.finish(job, 123)
			if stored, _ := filepath.Glob(temp + "/agent/state/*/*/*.json"); (len(stored) > 0) != (source == "agent") {
				h.Fatalf("%s: the agent has the reports %q", source, stored)
			}

			if h.expectFamily(result, r.family); source == "bpf" {
				witness.Check(h.T, result.Report)
			}
			missing := slices.Clone(r.roles)
			for _, p := range result.Processes {
				missing = slices.DeleteFunc(missing, func(role string) bool { return role == string(p.Role) })
				if role, known := want[p.PID]; known && (p.Role != role || role != "driver" && p.Browser == nil) {
					h.Errorf("%s: %s has the role %q and the flags %q, want %s in the browser", source, p.TitleWithPID(), p.Role, p.Flags, role)
				}
				delete(want, p.PID)
			}
			if len(missing) > 0 || len(want) > 0 {
				h.Errorf("%s: the report lacks the roles %q and the processes %v", source, missing, want)
			}
			if profile := result.Browsers[0].Profile; r.harness != "" && (profile == nil || !strings.HasPrefix(*profile, temp+"/")) {
				h.Errorf("%s: the profile is %s", source, dump(profile))
			}
		}
	})
}

func TestRealHealthyRuns(t *testing.T) {
	withRigs(t, oneOfEachFamily, func(h host, r rig) {
		for range 20 {
			result := h.finish(h.begin("bpf", broodtest.Options{Flags: []string{"--fail-on-crash", "--fail-on-leak"}}, r.command(h)...), 0)
			if h.expectFamily(result, r.family); !result.Evidence.Complete {
				h.Fatalf("the evidence is incomplete: %q", result.Evidence.Reasons)
			}
		}
	})
}

func TestRealCrashedRenderer(t *testing.T) {
	withRigs(t, oneOfEachFamily, func(h host, r rig) {
		// WebKitWebDriver does not close a browser whose page has crashed.
		job := h.open(r, "bpf", broodtest.Options{Flags: []string{"--fail-on-crash", "--grace", "1s"}})
		var victim findings.Member
		for _, m := range h.awaitRoles(r.roles...).Members {
			if m.RoleName() == "renderer" && m.MayRun() && (victim.PID == 0 || *m.PrivateBytes > *victim.PrivateBytes) {
				victim = m
			}
		}
		// A JavaScript engine's handler may swallow the first.
		for next := time.Now(); victim.MayRun(); time.Sleep(20 * time.Millisecond) {
			if time.Now().After(next) {
				_ = syscall.Kill(victim.PID, syscall.SIGSEGV) // It may have just ended.
				next = time.Now().Add(2 * time.Second)
			}
		}
		result := h.finish(job, 123)
		crashed := slices.DeleteFunc(result.Processes, func(p report.Process) bool { return !p.Crashed })
		if len(crashed) != 1 || crashed[0].PID != victim.PID || crashed[0].Role != "renderer" {
			h.Errorf("want the renderer %d as the one crash, got %s", victim.PID, dump(crashed))
		} else if !slices.Contains(result.Deaths, report.Death{Process: crashed[0].ID, Cause: report.Fault}) {
			h.Errorf("its death is not among %s", dump(result.Deaths))
		}
	})
}

// leaving runs a command in the background, and ends without it once there is a file done.
func leaving(command ...string) []string {
	return append([]string{"sh", "-c", `"$@" & until [ -e "$DONE" ]; do sleep 0.05; done`, "sh"}, command...)
}

var cleanUp = broodtest.Options{Flags: []string{"--grace", "100ms", "--kill-leaks", "--remove-profiles"}}

func TestRealJobCleansUp(t *testing.T) {
	withRigs(t, []rig{firefoxRig, webKitRig}, func(h host, r rig) {
		h.startAgent()
		for _, source := range []string{"agent", "procfs"} {
			before := len(h.others())
			job := h.begin(source, cleanUp, leaving(append([]string{"env", "-u", "DONE"}, r.command(h)...)...)...)
			h.awaitPage(job)
			tree := h.awaitRoles(r.roles...)
			h.must(syscall.Kill(tree.Owner.PID, syscall.SIGKILL)) // Else it would clean up by itself.
			result := h.finish(job, 0)
			if left := h.others(); len(left) != before {
				h.Fatalf("%s: these still run: %s\n%s", source, dump(left), result.Stderr)
			}
			if r.harness != "" && (len(result.Profiles) != 1 || !result.Profiles[0].Removed || exists(*tree.Profile)) {
				h.Errorf("%s: want the profile removed, got %s", source, dump(result.Profiles))
			}
		}
	})
}

// The headless shell has no crash handler, and so no child at all. It has ended
// before the report is made, when /proc can tell nothing any more.
func TestRealSingleProcessChromium(t *testing.T) {
	isolate(t, func(h host) {
		h.needNode()
		h.leaveDesktop()
		flags := append(testkit.OfflineFlags(0), "--single-process", "--no-zygote")
		for _, program := range []string{testkit.HeadlessShell(h), testkit.Chromium(h)} {
			for _, source := range []string{"bpf", "procfs"} {
				h.must(os.RemoveAll(temp + "/p"))
				job := h.begin(source, broodtest.Options{Flags: []string{checkpoints}}, slices.Concat([]string{"sh", "-c", `"$@" & wait`, "sh", program},
					flags, []string{"--headless", "--remote-debugging-port=0", "--user-data-dir=" + temp + "/p", "about:blank"})...)
				h.activePort(temp + "/p")
				tree := h.awaitRoles("browser")
				h.awaitPoll(job)
				main := slices.IndexFunc(tree.Members, func(m findings.Member) bool { return m.RoleName() == "browser" })
				h.must(syscall.Kill(tree.Members[main].PID, syscall.SIGKILL))
				result := h.finish(job, 0)
				if h.expectFamily(result, "chromium"); dump(result.Browsers[0].Profile) != dump(temp+"/p") || dump(tree.Profile) != dump(temp+"/p") {
					h.Errorf("%s: the job has %s, and the host the profile %s", source, dump(result.Browsers), dump(tree.Profile))
				}
			}
		}
	})
}
