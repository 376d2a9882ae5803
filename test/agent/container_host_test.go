package agent_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
)

func TestTheHostsRootCleansUpAContainersJob(t *testing.T) {
	h := newHost(t)
	if h == nil {
		return
	}
	h.start()
	c := h.newContainer(everything)
	// The root starts the leak once the job is open, and then stays.
	leak := c.shell(alice, tell+`cd `+testkit.UserTempDir(t, firstUID+alice)+`; mkfifo begin begun
		(read -r _ <begin; sleep 600 & tell leak $!; echo >begun; wait; exec sleep 600) &
		brood job start --id build --pid $!; echo >begin; read -r _ <begun`).want(0).told("leak")
	hosts := c.onHost(leak)

	job := h.onlyJob(root)
	if job.UID != firstUID+alice || job.Namespace != c.onlyJob(alice).Namespace {
		t.Errorf("the host lists %+v", job)
	}
	h.brood(root, "job", "list").want(0, "CONTAINER", job.Container[:12])
	r := h.brood(root, "job", "stop", "--id", "build", "--grace", "0", "--kill-leaks", "--quiet", "--json", "-").want(0).report()
	if len(r.Leaks) != 1 || r.Leaks[0].Root != listed(t, r, hosts).ID || r.Leaks[0].Outcome != report.Ended || runs(hosts.PID) {
		t.Errorf("the leaks are %+v, want %v ended", r.Leaks, hosts)
	}
	stored := filepath.Join(h.state, "v1", fmt.Sprintf("%d@%s", job.UID, job.Namespace), "build@1.json")
	for _, r := range []*report.Report{r, h.show(root, "build").want(0).report(), h.brood(root, "report", stored, "--quiet", "--json", "-").want(0).report()} {
		if p := listed(t, r, hosts); p.NamespacePID != leak.PID || *p.UID != firstUID+alice || r.Job.Container != job.Container {
			t.Errorf("the host reads %+v of user %d, in container %q", p, *p.UID, r.Job.Container)
		}
	}
	listed(t, c.show(alice, "build").want(0).report(), leak)
}

func TestRootChoosesAmongEqualIDs(t *testing.T) {
	h := newHost(t)
	if h == nil {
		return
	}
	h.start()
	a, b := h.newContainer(isolation{}), h.newContainer(isolation{})
	places := []*host{a.host, b.host, a.newContainer(isolation{}).host}
	var roots []process.ID
	for _, place := range places {
		roots = append(roots, place.openJob(alice, "build"))
	}
	h.show(root, "build").want(1, "--container")
	h.brood(root, "job", "show", "--id", "build", "--container", "ns-none").want(1, "no such job")
	hosts := h.openJob(alice, "build")
	listed(t, h.show(root, "build").want(0).report(), hosts)

	for i, place := range places {
		job := place.onlyJob(alice)
		if job.State != agentapi.Open || job.Serial != 1 {
			t.Errorf("container %d lists %+v", i, job)
		}
		r := h.brood(root, "job", "stop", "--id", "build", "--container", job.Namespace, "--kill-leaks", "--quiet", "--json", "-").want(0).report()
		if p := r.Processes[0]; p.NamespacePID != roots[i].PID || p.StartTicks != roots[i].StartTicks || place.onlyJob(alice).State != agentapi.Finished {
			t.Errorf("root stopped the job of %+v, want that of %v in container %d", p, roots[i], i)
		}
	}
	if job := h.onlyJob(alice); job.State != agentapi.Open {
		t.Errorf("the host's job is %+v", job)
	}

	b.openJob(bob, "build")
	inB := []string{"job", "show", "--id", "build", "--container", b.onlyJob(bob).Namespace}
	h.brood(root, inB...).want(1, "--user")
	h.brood(root, append(inB, "--user", strconv.Itoa(bob))...).want(0)
}

func TestAContainersJobsSurviveTheAgent(t *testing.T) {
	h := newHost(t)
	if h == nil {
		return
	}
	c, other := h.newContainer(everything), h.newContainer(everything) // older than the agent
	h.start()
	younger := h.newContainer(isolation{})
	finished := map[*container]string{c: c.finishedJob("build"), younger: younger.finishedJob("build")}
	interrupted := c.openJob(alice, "interrupted")
	_ = h.signal(syscall.SIGKILL)
	h.start()

	for place, want := range finished {
		if got := place.show(alice, "build").want(0).stdout; got != want {
			t.Errorf("the job now reads\n%s\nand was\n%s", got, want)
		}
	}
	r := c.show(alice, "interrupted").want(0).without("namespace_pid").report()
	if wantIncomplete(t, r, "the agent ended"); *listed(t, r, interrupted).UID != alice {
		t.Errorf("the root's user is %d", *r.Processes[0].UID)
	}
	other.show(alice, "build").want(1, "no such job")
	c.finishedJob("build")
	c.show(alice, "build@2").want(0)
}

func TestAReportOutlivesItsContainer(t *testing.T) {
	h := newHost(t)
	if h == nil {
		return
	}
	h.start()
	killed, exited := h.newContainer(isolation{}), h.newContainer(isolation{})
	h.launch(killed.command(alice, testkit.Brood(t), "run", "--source", "bpf", "sleep", "600"))
	var launched string
	testkit.Eventually(t, "the command", func() bool {
		jobs := h.jobs(root)
		if len(jobs) == 0 {
			return false
		}
		launched = jobs[0].ID
		return len(named(h.show(root, launched).want(0).report(), "sleep")) == 1
	})
	killed.openJob(alice, "killed")
	adopted := exited.onHost(exited.openJob(alice, "exited"))
	must(t, syscall.Kill(killed.initPID, syscall.SIGKILL))
	exited.exit()
	h.awaitNoOpenJob()

	for _, id := range []string{launched, "killed"} {
		r := h.show(root, id).want(0).report()
		wantIncomplete(t, r, "container ended while the job was open")
		if wantIncomplete(t, r, "SIGKILL"); r.Totals.Leaked > 0 || *r.Job.Status != 128+int(syscall.SIGKILL) {
			t.Errorf("job %s has %d leaks and the status %d", id, r.Totals.Leaked, *r.Job.Status)
		}
	}
	r := h.show(root, "exited").want(0).report()
	isTold := slices.ContainsFunc(r.Warnings, func(w string) bool { return strings.Contains(w, fmt.Sprintf("sh, exited %d", initStatus)) })
	if !isTold || !r.Evidence.Complete || *listed(t, r, adopted).Exit.Signal != int(syscall.SIGKILL) {
		t.Errorf("the warnings are %q, and the evidence is %+v", r.Warnings, r.Evidence)
	}
}

func TestAContainersProfileIsNotRemovedOnTheHost(t *testing.T) {
	h := newHost(t)
	if h == nil {
		return
	}
	h.start()
	profile := filepath.Join(testkit.UserTempDir(t, alice), "profile")
	h.newContainer(isolation{}).shell(alice, `brood job start --id build --pid $$
		mkdir `+profile+`; export HOME=`+profile+` TMPDIR=`+profile+`
		'`+strings.Replace(strings.Join(h.browser(profile), "' '"), "--remote-debugging-port=0", "--dump-dom", 1)+`'`).want(0)
	r := h.brood(root, "job", "stop", "--id", "build", "--remove-profiles", "--quiet", "--json", "-").want(0).report()
	if _, err := os.Stat(profile); err != nil || len(r.Profiles) != 1 || !strings.Contains(r.Profiles[0].Reason, "in a container") {
		t.Errorf("got %+v, and %v", r.Profiles, err)
	}
}
