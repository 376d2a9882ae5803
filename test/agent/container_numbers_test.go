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

// everything makes each number of a container differ from the host's.
var everything = isolation{clock: true, users: true}

func TestRunReportsInTheCallersNumbers(t *testing.T) {
	h := newHost(t)
	if h == nil {
		return
	}
	h.start()
	clockOnly := func(offset string) *host {
		place := *h
		place.enter = []string{"unshare", "--time", "--fork", "--boottime", offset}
		return &place
	}
	for name, place := range map[string]*host{
		"PIDs":             h.newContainer(isolation{}).host,
		"PIDs and a clock": h.newContainer(isolation{clock: true}).host,
		"PIDs and users":   h.newContainer(isolation{users: true}).host,
		"PIDs in PIDs":     h.newContainer(isolation{clock: true}).newContainer(isolation{}).host,
		"a clock ahead":    clockOnly("5000"),
		"a clock behind":   clockOnly("-1"),
	} {
		t.Log(name)
		run := place.brood(alice, "run", "--source", "bpf", "--require-complete", "--grace", "0", "--kill-leaks", "--quiet", "--json", "-",
			"sh", "-ec", tell+`tell root $$; sh -c '`+tell+`tell child $$; exit 7' || :; sleep 600 & tell leak $!`).want(0).without("namespace_pid")
		r := run.report()
		first, child, leak := listed(t, r, run.told("root")), listed(t, r, run.told("child")), listed(t, r, run.told("leak"))
		if len(r.Processes) != 3 || r.Job.Root != first.ID || *child.Parent != first.ID || *child.Exit.Code != 7 || len(r.Warnings) > 0 {
			t.Errorf("the report is\n%s", run.stdout)
		}
		if len(r.Leaks) != 1 || r.Leaks[0].Root != leak.ID || *r.Leaks[0].Owner != first.ID || r.Leaks[0].Outcome != report.Ended {
			t.Errorf("the leaks are %+v, want %s ended", r.Leaks, leak.ID)
		}
		for _, p := range r.Processes {
			if *p.UID != alice {
				t.Errorf("process %s has the user %d, want %d", p.ID, *p.UID, alice)
			}
		}
		if stored := place.show(alice, r.Job.ID).want(0).report(); listed(t, stored, run.told("leak")).ID != leak.ID || *stored.Processes[0].UID != alice {
			t.Errorf("the stored report has %+v", stored.Processes)
		}
	}
}

func TestALaunchThatFailsInAContainerLeavesNoJob(t *testing.T) {
	h := newHost(t)
	if h == nil {
		return
	}
	h.start()
	c := h.newContainer(everything)
	// The kernel refuses this file only at the exec, when the job is open.
	program := h.dir + "/program"
	must(t, os.WriteFile(program, []byte("#!/missing\n"), 0o755))
	c.brood(alice, "run", "--source", "bpf", program).want(127)
	if jobs := h.jobs(root); len(jobs) > 0 || !strings.Contains(h.log(), "job discarded") {
		t.Errorf("the jobs are %+v, and the log is\n%s", jobs, h.log())
	}
}

func TestJobCommandsWorkInAContainer(t *testing.T) {
	h := newHost(t)
	if h == nil {
		return
	}
	h.start()
	c := h.newContainer(everything)
	daemon := broodtest.Copy(t, testkit.NeedProgram(t, "sleep"), "daemon")
	// The stop waits until its reader exists, which a busy machine may delay.
	stop := c.shell(alice, tell+`tell root $$; cd `+testkit.UserTempDir(t, firstUID+alice)+`; mkfifo reading
		brood job start --id build --pid $$
		brood mark first; sleep 600 & tell leak $!
		brood mark second; `+daemon+` 600 & tell kept $!
		`+untilExec("daemon")+`brood job show --id build >&2
		{ read -r _ <reading; exec brood job stop --id build --grace 0 --kill-leaks --keep daemon --quiet --json -; } |
			{ echo >reading; exec tee /dev/null; }`).want(0).without("namespace_pid")
	r := stop.report()
	leak, kept := listed(t, r, stop.told("leak")), listed(t, r, stop.told("kept"))
	if !r.Evidence.Complete || r.Job.Root != listed(t, r, stop.told("root")).ID || !kept.Kept || kept.Mark != "second" || len(r.Warnings) > 0 {
		t.Errorf("the report is\n%s", stop.stdout)
	}
	if len(r.Leaks) != 1 || !slices.Equal(r.Leaks[0].Members, []string{leak.ID}) || r.Leaks[0].Mark != "first" || r.Leaks[0].Outcome != report.Ended {
		t.Errorf("the leaks are %+v, want only %s, ended", r.Leaks, leak.ID)
	}

	want := []agentapi.Survivor{{
		ID: kept.ID, PID: kept.PID, StartTicks: kept.StartTicks, Parent: r.Job.Root, LeakRoot: kept.ID, Kept: true, Marks: []string{"second"},
	}}
	got := decode[agentapi.SurvivorList](c.ask(alice, 200, "GET", "/v1/jobs/build/survivors?keep=daemon", "")).Survivors
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the survivors (-want +got):\n%s", diff)
	}
	if job := c.onlyJob(alice); job.UID != alice || job.State != agentapi.Finished || job.Outcome.Leaked != 1 {
		t.Errorf("the job is listed as %+v", job)
	}
	c.brood(alice, "job", "show", "--id", "build@1", "--user", strconv.Itoa(alice)).want(0, fmt.Sprintf("(pid %d)", leak.PID))
}

func TestEveryRouteAnswersAContainer(t *testing.T) {
	h := newHost(t)
	if h == nil {
		return
	}
	h.start()
	c := h.newContainer(everything)
	if status := decode[agentapi.Status](c.ask(alice, 200, "GET", "/v1/status", "")); status.PID != 0 {
		t.Errorf("the status is %+v", status)
	}
	inside := c.orphan(alice)
	adopt := func(ticks uint64) string {
		return fmt.Sprintf(`{"id": "a", "root": {"pid": %d, "start_ticks": %d}}`, inside.PID, ticks)
	}
	c.ask(alice, 403, "POST", "/v1/jobs", adopt(c.onHost(inside).StartTicks))
	job := decode[agentapi.Job](c.ask(alice, 201, "POST", "/v1/jobs", adopt(inside.StartTicks)))
	if job.UID != alice || job.Namespace == "" || job.Container == "" {
		t.Errorf("the job is %+v", job)
	}
	c.ask(alice, 200, "GET", "/v1/jobs", "").want(0, job.Namespace).without(strconv.Itoa(firstUID+alice) + ",")
	listed(t, c.ask(alice, 200, "GET", "/v1/jobs/a", "").report(), inside)
	listed(t, c.ask(alice, 200, "GET", "/v1/jobs/a?brief=true", "").report(), inside)
	c.ask(alice, 200, "GET", "/v1/jobs/a/memory?at_least=1", "")
	h.ask(root, 200, "GET", "/v1/processes", "").want(0, job.Namespace)
	c.ask(alice, 409, "DELETE", "/v1/jobs/a", "")
	c.ask(alice, 204, "POST", "/v1/jobs/a/settle", "")
	listed(t, c.ask(alice, 200, "POST", "/v1/jobs/a/stop", "").report(), inside)
	h.ask(root, 200, "GET", "/v1/jobs?container="+job.Namespace, "").want(0, job.Namespace)
}

func TestLineageAndExitsShowOnlyTheContainer(t *testing.T) {
	h := newHost(t)
	if h == nil {
		return
	}
	h.start()
	// All that follows is in a job of the host's, under a mark. The container's users are the host's too.
	h.brood(root, "job", "start", "--id", "hosts-job", "--pid", strconv.Itoa(os.Getpid())).want(0)
	h.brood(root, "mark", "hosts-mark").want(0)
	c, other := h.newContainer(isolation{clock: true}), h.newContainer(isolation{})
	h.orphan(alice)
	other.orphan(alice)
	exits := c.streamExits(alice)
	h.shell(alice, "exit 41")
	other.shell(alice, "exit 41")
	script := c.shell(alice, `brood job start --id build --pid $$; sh -c '`+tell+`tell owner $$; sleep 600 & tell leak $!; exit 42' || :
		brood job stop --id build --grace 0 --quiet --json -`).want(0).without("hosts-")
	first, leak := script.told("owner"), script.told("leak")
	jobs := []agentapi.Membership{{ID: "build", UID: alice, Open: true, Namespace: c.onlyJob(alice).Namespace}}

	testkit.Eventually(t, "the shell's exit", func() bool { return strings.Contains(exits(), `"code":42`) })
	for line := range strings.Lines(exits()) {
		switch exit := loadContract(t).exitLine(t, line).Exit; {
		case strings.Contains(line, `"code":41`), strings.Contains(line, "hosts-"), strings.Contains(line, "another user"):
			t.Errorf("the container is told of %s", line)
		case strings.Contains(line, `"code":42`) && (exit.ID != listed(t, script.report(), first).ID || exit.PID != first.PID ||
			exit.StartTicks != first.StartTicks || !slices.Equal(exit.Jobs, jobs)):
			t.Errorf("the shell was %v, and its exit is %s", first, line)
		}
	}

	// Beside the leak, there are the reader of exits and the caller, whose creators are outside.
	origins := decode[agentapi.Lineage](c.ask(alice, 200, "GET", "/v1/processes", "").without("hosts-", "nsenter")).Processes
	if len(origins) != 3 || origins[0].Creator != nil || origins[2].Creator != nil || len(origins[0].Jobs) > 0 {
		t.Fatalf("the container sees %+v", origins)
	}
	jobs[0].Open = false
	if got := origins[1]; got.ID != leak || got.Creator.ID != first || *got.Creator.Code != 42 || !slices.Equal(got.Jobs, jobs) {
		t.Errorf("the leak is %v from %v, and is told as %+v from %+v", leak, first, got, got.Creator)
	}
	if seen := decode[agentapi.Lineage](c.ask(root, 200, "GET", "/v1/processes", "")).Processes; len(seen) != 3 || seen[0].PID != 1 || seen[0].Creator != nil {
		t.Errorf("its root should see the init, its cat and itself: %+v", seen)
	}
}

func TestLeaksInAContainerKnowsTheOwnerAndTheJob(t *testing.T) {
	h := newHost(t)
	if h == nil {
		return
	}
	h.start()
	c := h.newContainer(isolation{clock: true})
	profile := h.browserProfile()
	start := c.command(alice, append([]string{"sh", "-ec", tell + `tell owner $$; brood job start --id e2e --pid $$
		"$@" >/dev/null 2>&1 & tell browser $!`, "sh"}, h.browser(profile)...)...)
	start.Env = append(start.Env, "HOME="+profile, "TMPDIR="+profile)
	script := c.finish(start).want(0)
	browser := script.told("browser")

	var tree findings.Tree
	testkit.Eventually(t, "the browser's tree", func() bool {
		tree = c.treeOf(alice, "e2e")
		return tree.Root() == browser && len(tree.Members) > 1
	})
	if tree.Owner == nil || tree.Owner.ID != script.told("owner") || !tree.Owner.Ended {
		t.Errorf("the owner is %+v, want %v", tree.Owner, script.told("owner"))
	}
	for _, p := range decode[agentapi.Lineage](c.ask(alice, 200, "GET", "/v1/processes", "")).Processes {
		if p.ID == browser && (p.Browser == nil || *p.Browser != browser) {
			t.Errorf("the browser %v belongs to %v", browser, p.Browser)
		}
	}
	if r := c.show(alice, "e2e").want(0).report(); !slices.ContainsFunc(r.Browsers, func(b report.Browser) bool { return b.Root == listed(t, r, browser).ID }) {
		t.Errorf("the browsers are %+v, want %v", r.Browsers, browser)
	}
}

func TestDeathsAndZombiesHaveEachReadersNumbers(t *testing.T) {
	h := newHost(t)
	if h == nil {
		return
	}
	h.start()
	c := h.newContainer(isolation{clock: true})
	// The root ends as a sleep, which never collects its two children.
	script := c.shell(alice, tell+`(sleep 600 & tell first $!; sleep 600 & tell second $!; exec sleep 600) & tell root $!
		`+untilExec("sleep")+`brood job start --id build --pid $!`).want(0)
	parent, victims := script.told("root"), []process.ID{script.told("first"), script.told("second")}
	hostsParent, hostsVictims := c.onHost(parent), []process.ID{c.onHost(victims[0]), c.onHost(victims[1])}
	sender := c.shell(alice, tell+fmt.Sprintf("tell sender $$; kill -KILL %d", victims[0].PID)).want(0).told("sender")
	awaitEnd(t, hostsVictims[0])
	must(t, syscall.Kill(hostsVictims[1].PID, syscall.SIGKILL))
	awaitEnd(t, hostsVictims[1])

	inside := c.brood(alice, "job", "stop", "--id", "build", "--quiet", "--json", "-").want(0).without("namespace_pid").report()
	first, second := listed(t, inside, victims[0]).ID, listed(t, inside, victims[1]).ID
	deaths := []report.Death{
		{Process: first, Cause: report.Killed, Sender: &report.Sender{PID: sender.PID, Name: "sh"}}, {Process: second, Cause: report.Killed},
	}
	zombies := []report.Zombie{{Process: first, ParentPID: parent.PID, ParentName: "sleep"}, {Process: second, ParentPID: parent.PID, ParentName: "sleep"}}
	if diff := cmp.Diff(deaths, inside.Deaths) + cmp.Diff(zombies, inside.Zombies); diff != "" {
		t.Errorf("inside (-want +got):\n%s", diff)
	}
	r := h.show(root, "build").want(0).report()
	if a, b := r.Deaths[0].Sender, r.Deaths[1].Sender; a.NamespacePID != sender.PID || a.PID == sender.PID || b.PID != os.Getpid() || b.NamespacePID != 0 {
		t.Errorf("the host is told of the senders %+v and %+v", a, b)
	}
	if z := r.Zombies[0]; z.Process != listed(t, r, hostsVictims[0]).ID || z.ParentPID != hostsParent.PID || z.ParentNamespacePID != parent.PID {
		t.Errorf("the host is told of the zombie %+v", z)
	}
}

func TestAZombiesParentOutsideAContainerIsHidden(t *testing.T) {
	h := newHost(t)
	if h == nil {
		return
	}
	h.start()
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
	// The leak keeps the job open for the 2 s after which an outsider is blamed.
	must(t, input.Close())
	h.awaitNoOpenJob()

	inside, outside := c.show(alice, "build").want(0).without("nsenter").report(), h.show(root, "build").want(0).report()
	if want := []report.Zombie{{Process: inside.Job.Root}}; !slices.Equal(inside.Zombies, want) {
		t.Errorf("the container is told of %+v, want %+v", inside.Zombies, want)
	}
	if want := []report.Zombie{{Process: outside.Job.Root, ParentPID: parent, ParentName: "nsenter"}}; !slices.Equal(outside.Zombies, want) {
		t.Errorf("the host is told of %+v, want %+v", outside.Zombies, want)
	}
}
