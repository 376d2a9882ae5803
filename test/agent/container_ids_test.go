package agent_test

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/findings"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

func TestRunReportsTheIDsOfTheCallersNamespaces(t *testing.T) {
	withAgent(t, func(h *host) {
		clockOnly := func(offset string) *host {
			target := *h
			target.enter = []string{"unshare", "--time", "--fork", "--boottime", offset}
			return &target
		}
		for name, target := range map[string]*host{
			"PIDs":             h.newContainer(isolation{}).host,
			"PIDs and a clock": h.newContainer(isolation{clock: true}).host,
			"PIDs and users":   h.newContainer(isolation{users: true}).host,
			"PIDs in PIDs":     h.newContainer(isolation{clock: true}).newContainer(isolation{}).host,
			"a clock ahead":    clockOnly("5000"),
			"a clock behind":   clockOnly("-1"),
		} {
			t.Log(name)
			const script = definePrintID + `print_id root $$; sh -c '` + definePrintID + `print_id child $$; exit 7' || :
				sleep 600 & print_id leak $!`
			run := target.brood(alice, "run", "--source", "bpf", "--require-complete", "--grace", "0", "--kill-leaks",
				"--quiet", "--json", "-", "sh", "-ec", script).want(0).wantAbsent("namespace_pid")
			r := run.report()
			first := findProcess(t, r, run.printedID("root"))
			child := findProcess(t, r, run.printedID("child"))
			leak := findProcess(t, r, run.printedID("leak"))
			if len(r.Processes) != 3 || r.Job.Root != first.ID || *child.Parent != first.ID ||
				*child.Exit.Code != 7 || len(r.Warnings) > 0 {
				t.Errorf("the report is\n%s", run.stdout)
			}
			if len(r.Leaks) != 1 || r.Leaks[0].Root != leak.ID || *r.Leaks[0].Owner != first.ID ||
				r.Leaks[0].Outcome != report.Ended {
				t.Errorf("the leaks are %+v, want %s ended", r.Leaks, leak.ID)
			}
			for _, p := range r.Processes {
				if *p.UID != alice {
					t.Errorf("process %s has the user %d, want %d", p.ID, *p.UID, alice)
				}
			}
			stored := target.show(alice, r.Job.ID).want(0).report()
			if findProcess(t, stored, run.printedID("leak")).ID != leak.ID || *stored.Processes[0].UID != alice {
				t.Errorf("the stored report has %+v", stored.Processes)
			}
		}
	})
}

func TestALaunchThatFailsInAContainerLeavesNoJob(t *testing.T) {
	withAgent(t, func(h *host) {
		c := h.newContainer(fullIsolation)
		// The kernel refuses this file only at the exec, when the job is open.
		program := h.dir + "/program"
		must(t, os.WriteFile(program, []byte("#!/missing\n"), 0o755))
		c.brood(alice, "run", "--source", "bpf", program).want(127)
		if jobs := h.jobs(root); len(jobs) > 0 || !strings.Contains(h.log(), "job discarded") {
			t.Errorf("the jobs are %+v, and the log is\n%s", jobs, h.log())
		}
	})
}

func TestJobCommandsWorkInAContainer(t *testing.T) {
	withAgent(t, func(h *host) {
		c := h.newContainer(fullIsolation)
		daemon := broodtest.Copy(t, testkit.NeedProgram(t, "sleep"), "daemon")
		// The stop waits until its reader exists, which a busy machine may delay.
		stop := c.shell(alice, definePrintID+`print_id root $$; cd `+testkit.UserTempDir(t, firstUID+alice)+`; mkfifo reading
			brood job start --id build --pid $$
			brood mark first; sleep 600 & print_id leak $!
			brood mark second; `+daemon+` 600 & print_id kept $!
			`+untilExec("daemon")+`brood job show --id build >&2
			{ read -r _ <reading; exec brood job stop --id build --grace 0 --kill-leaks --keep daemon --quiet --json -; } |
				{ echo >reading; exec tee /dev/null; }`).want(0).wantAbsent("namespace_pid")
		r := stop.report()
		leak, kept := findProcess(t, r, stop.printedID("leak")), findProcess(t, r, stop.printedID("kept"))
		if !r.Evidence.Complete || r.Job.Root != findProcess(t, r, stop.printedID("root")).ID || !kept.Kept ||
			kept.Mark != "second" || len(r.Warnings) > 0 {
			t.Errorf("the report is\n%s", stop.stdout)
		}
		if len(r.Leaks) != 1 || !slices.Equal(r.Leaks[0].Members, []string{leak.ID}) ||
			r.Leaks[0].Mark != "first" || r.Leaks[0].Outcome != report.Ended {
			t.Errorf("the leaks are %+v, want only %s, ended", r.Leaks, leak.ID)
		}

		want := []agentapi.Survivor{{
			ID: kept.ID, PID: kept.PID, StartTicks: kept.StartTicks, Parent: r.Job.Root,
			LeakRoot: kept.ID, Kept: true, Marks: []string{"second"},
		}}
		answer := c.callAPI(alice, 200, "GET", "/v1/jobs/build/survivors?keep=daemon", "")
		got := decode[agentapi.SurvivorList](answer).Survivors
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("the survivors (-want +got):\n%s", diff)
		}
		if job := c.onlyJob(alice); job.UID != alice || job.State != agentapi.Finished || job.Outcome.Leaked != 1 {
			t.Errorf("the job is listed as %+v", job)
		}
		c.brood(alice, "job", "show", "--id", "build@1", "--user", strconv.Itoa(alice)).
			want(0, fmt.Sprintf("(pid %d)", leak.PID))
	})
}

func TestEveryRouteAnswersAContainer(t *testing.T) {
	withAgent(t, func(h *host) {
		c := h.newContainer(fullIsolation)
		if status := decode[agentapi.Status](c.callAPI(alice, 200, "GET", "/v1/status", "")); status.PID != 0 {
			t.Errorf("the status is %+v", status)
		}
		inside := c.startOrphan(alice)
		adopt := func(ticks uint64) string {
			return fmt.Sprintf(`{"id": "a", "root": {"pid": %d, "start_ticks": %d}}`, inside.PID, ticks)
		}
		c.callAPI(alice, 403, "POST", "/v1/jobs", adopt(c.onHost(inside).StartTicks))
		job := decode[agentapi.Job](c.callAPI(alice, 201, "POST", "/v1/jobs", adopt(inside.StartTicks)))
		if job.UID != alice || job.Namespace == "" || job.Container == "" {
			t.Errorf("the job is %+v", job)
		}
		c.callAPI(alice, 200, "GET", "/v1/jobs", "").want(0, job.Namespace).wantAbsent(strconv.Itoa(firstUID+alice) + ",")
		findProcess(t, c.callAPI(alice, 200, "GET", "/v1/jobs/a", "").report(), inside)
		findProcess(t, c.callAPI(alice, 200, "GET", "/v1/jobs/a?brief=true", "").report(), inside)
		c.callAPI(alice, 200, "GET", "/v1/jobs/a/memory?at_least=1", "")
		h.callAPI(root, 200, "GET", "/v1/processes", "").want(0, job.Namespace)
		c.callAPI(alice, 409, "DELETE", "/v1/jobs/a", "")
		c.callAPI(alice, 204, "POST", "/v1/jobs/a/settle", "")
		findProcess(t, c.callAPI(alice, 200, "POST", "/v1/jobs/a/stop", "").report(), inside)
		h.callAPI(root, 200, "GET", "/v1/jobs?container="+job.Namespace, "").want(0, job.Namespace)
	})
}

// lineage returns what GET /v1/processes shows to a user of the container, which must name
// nothing from outside.
func (c *container) lineage(uid int) []agentapi.Origin {
	c.t.Helper()
	answer := c.callAPI(uid, 200, "GET", "/v1/processes", "").wantAbsent("hosts-", "nsenter")
	return decode[agentapi.Lineage](answer).Processes
}

func TestLineageAndExitsShowOnlyTheContainer(t *testing.T) {
	withAgent(t, func(h *host) {
		// Everything below runs in a job and a mark of the host's, which the container must not see.
		// It has no user namespace, so it has the same users as the host.
		h.brood(root, "job", "start", "--id", "hosts-job", "--pid", strconv.Itoa(os.Getpid())).want(0)
		h.brood(root, "mark", "hosts-mark").want(0)
		c, other := h.newContainer(isolation{clock: true}), h.newContainer(isolation{})
		h.startOrphan(alice)
		other.startOrphan(alice)
		exits := c.streamExits(alice)
		h.shell(alice, "exit 41")
		other.shell(alice, "exit 41")
		script := c.shell(alice, `brood job start --id build --pid $$
			sh -c '`+definePrintID+`print_id owner $$; sleep 600 & print_id leak $!; exit 42' || :
			brood job stop --id build --grace 0 --quiet --json -`).want(0).wantAbsent("hosts-")
		first, leak := script.printedID("owner"), script.printedID("leak")
		jobs := []agentapi.Membership{{ID: "build", UID: alice, Open: true, Namespace: c.onlyJob(alice).Namespace}}

		testkit.Eventually(t, "the shell's exit", func() bool { return strings.Contains(exits(), `"code":42`) })
		owner := findProcess(t, script.report(), first)
		for line := range strings.Lines(exits()) {
			exit := loadSpec(t).exitLine(t, line).Exit
			has := func(text string) bool { return strings.Contains(line, text) }
			if has(`"code":41`) || has("hosts-") || has("another user") {
				t.Errorf("the container sees the exit %s", line)
			} else if has(`"code":42`) && (exit.ID != owner.ID || exit.PID != first.PID ||
				exit.StartTicks != first.StartTicks || !slices.Equal(exit.Jobs, jobs)) {
				t.Errorf("the shell was %v, and its exit is %s", first, line)
			}
		}

		// Besides the leak, the list has the reader of exits and the caller, whose creators are outside.
		origins := c.lineage(alice)
		if len(origins) != 3 || origins[0].Creator != nil || origins[2].Creator != nil || len(origins[0].Jobs) > 0 {
			t.Fatalf("the container sees %+v", origins)
		}
		jobs[0].Open = false
		got := origins[1]
		if got.ID != leak || got.Creator.ID != first || *got.Creator.Code != 42 || !slices.Equal(got.Jobs, jobs) {
			t.Errorf("the leak is %v from %v, and is listed as %+v from %+v", leak, first, got, got.Creator)
		}
		if seen := c.lineage(root); len(seen) != 3 || seen[0].PID != 1 || seen[0].Creator != nil {
			t.Errorf("its root should see the init, its cat and itself: %+v", seen)
		}
	})
}

func TestLeaksInAContainerNamesTheOwnerAndTheJob(t *testing.T) {
	withAgent(t, func(h *host) {
		c := h.newContainer(isolation{clock: true})
		profile := h.browserProfile()
		// The agent closes the job soon after its root exits, which may be before a slow browser has started.
		startBrowser := definePrintID + `print_id owner $$; brood job start --id e2e --pid $$
			"$@" >/dev/null 2>&1 & print_id browser $!; ` + untilBrowserListens(profile)
		start := c.command(alice, append([]string{"sh", "-ec", startBrowser, "sh"}, h.browser(profile)...)...)
		start.Env = append(start.Env, "HOME="+profile, "TMPDIR="+profile)
		script := c.finish(start).want(0)
		browser := script.printedID("browser")

		var tree findings.Tree
		testkit.Eventually(t, "the browser's tree", func() bool {
			tree = c.awaitTree(alice, "e2e")
			return tree.Root() == browser && len(tree.Members) > 1
		})
		if tree.Owner == nil || tree.Owner.ID != script.printedID("owner") || !tree.Owner.Ended {
			t.Errorf("the owner is %+v, want %v", tree.Owner, script.printedID("owner"))
		}
		for _, p := range c.lineage(alice) {
			if p.ID == browser && (p.Browser == nil || *p.Browser != browser) {
				t.Errorf("the browser %v belongs to %v", browser, p.Browser)
			}
		}
		r := c.show(alice, "e2e").want(0).report()
		if !slices.ContainsFunc(r.Browsers, func(b report.Browser) bool { return b.Root == findProcess(t, r, browser).ID }) {
			t.Errorf("the browsers are %+v, want %v", r.Browsers, browser)
		}
	})
}

func TestDeathsAndZombiesHaveThePIDsOfTheReadersNamespace(t *testing.T) {
	withAgent(t, func(h *host) {
		c := h.newContainer(isolation{clock: true})
		// The root ends as a sleep, which never collects its two children.
		script := c.shell(alice, definePrintID+`
			(sleep 600 & print_id first $!; sleep 600 & print_id second $!; exec sleep 600) & print_id root $!
			`+untilExec("sleep")+`brood job start --id build --pid $!`).want(0)
		parent := script.printedID("root")
		victims := []process.ID{script.printedID("first"), script.printedID("second")}
		hostsParent := c.onHost(parent)
		hostsVictims := []process.ID{c.onHost(victims[0]), c.onHost(victims[1])}
		kill := fmt.Sprintf("print_id sender $$; kill -KILL %d", victims[0].PID)
		sender := c.shell(alice, definePrintID+kill).want(0).printedID("sender")
		awaitEnd(t, hostsVictims[0])
		must(t, syscall.Kill(hostsVictims[1].PID, syscall.SIGKILL))
		awaitEnd(t, hostsVictims[1])

		inside := c.stop(alice, "build").want(0).wantAbsent("namespace_pid").report()
		first, second := findProcess(t, inside, victims[0]).ID, findProcess(t, inside, victims[1]).ID
		deaths := []report.Death{
			{Process: first, Cause: report.Killed, Sender: &report.Sender{PID: sender.PID, Name: "sh"}},
			{Process: second, Cause: report.Killed},
		}
		zombies := []report.Zombie{
			{Process: first, ParentPID: parent.PID, ParentName: "sleep"},
			{Process: second, ParentPID: parent.PID, ParentName: "sleep"},
		}
		if diff := cmp.Diff(deaths, inside.Deaths) + cmp.Diff(zombies, inside.Zombies); diff != "" {
			t.Errorf("inside (-want +got):\n%s", diff)
		}
		r := h.show(root, "build").want(0).report()
		a, b := r.Deaths[0].Sender, r.Deaths[1].Sender
		if a.NamespacePID != sender.PID || a.PID == sender.PID || b.PID != os.Getpid() || b.NamespacePID != 0 {
			t.Errorf("the host sees the senders %+v and %+v", a, b)
		}
		z := r.Zombies[0]
		if z.Process != findProcess(t, r, hostsVictims[0]).ID ||
			z.ParentPID != hostsParent.PID || z.ParentNamespacePID != parent.PID {
			t.Errorf("the host sees the zombie %+v", z)
		}
	})
}

func TestAZombiesParentOutsideAContainerIsHidden(t *testing.T) {
	withAgent(t, func(h *host) {
		c := h.newContainer(isolation{})
		// The shell's parent is nsenter, which is outside, and collects nothing once it is stopped.
		enter := c.command(alice, "sh", "-ec", "brood job start --id build --pid $$; sleep 600 & echo; read -r _")
		input, err := enter.StdinPipe()
		must(t, err)
		output, err := enter.StdoutPipe()
		must(t, err)
		parent := h.launch(enter)
		_, err = output.Read(make([]byte, 1))
		must(t, err)
		must(t, syscall.Kill(parent, syscall.SIGSTOP))
		_, err = syscall.Wait4(parent, nil, syscall.WUNTRACED, nil)
		must(t, err)
		// A zombie whose parent is outside the job is reported after 2 s. The leak keeps the job open that long.
		must(t, input.Close())
		h.awaitNoOpenJob()

		inside := c.show(alice, "build").want(0).wantAbsent("nsenter").report()
		outside := h.show(root, "build").want(0).report()
		if want := []report.Zombie{{Process: inside.Job.Root}}; !slices.Equal(inside.Zombies, want) {
			t.Errorf("the container sees %+v, want %+v", inside.Zombies, want)
		}
		want := []report.Zombie{{Process: outside.Job.Root, ParentPID: parent, ParentName: "nsenter"}}
		if !slices.Equal(outside.Zombies, want) {
			t.Errorf("the host sees %+v, want %+v", outside.Zombies, want)
		}
	})
}
