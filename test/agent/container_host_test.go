package agent_test

import (
	"fmt"
	"os"
	"path/filepath"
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
	withAgent(t, func(h *host) {
		c := h.newContainer(fullIsolation)
		// The root starts the leak once the job is open, and then stays.
		script := definePrintID + `cd ` + testkit.UserTempDir(t, firstUID+alice) + `; mkfifo begin begun
			(read -r _ <begin; sleep 600 & print_id leak $!; echo >begun; wait; exec sleep 600) &
			brood job start --id build --pid $!; echo >begin; read -r _ <begun`
		leak := c.shell(alice, script).want(0).printedID("leak")
		hostID := c.onHost(leak)

		job := h.onlyJob(root)
		if job.UID != firstUID+alice || job.Namespace != c.onlyJob(alice).Namespace {
			t.Errorf("the host lists %+v", job)
		}
		h.brood(root, "job", "list").want(0, "CONTAINER", job.Container[:12])
		r := h.stop(root, "build", "--grace", "0", "--kill-leaks").want(0).report()
		leakID := findProcess(t, r, hostID).ID
		if len(r.Leaks) != 1 || r.Leaks[0].Root != leakID || r.Leaks[0].Outcome != report.Ended || isRunning(hostID.PID) {
			t.Errorf("the leaks are %+v, want %v ended", r.Leaks, hostID)
		}
		stored := filepath.Join(h.state, "v1", fmt.Sprintf("%d@%s", job.UID, job.Namespace), "build@1.json")
		fromDisk := h.brood(root, "report", stored, "--quiet", "--json", "-").want(0).report()
		for _, r := range []*report.Report{r, h.show(root, "build").want(0).report(), fromDisk} {
			p := findProcess(t, r, hostID)
			if p.NamespacePID != leak.PID || *p.UID != firstUID+alice || r.Job.Container != job.Container {
				t.Errorf("the host reads %+v of user %d, in container %q", p, *p.UID, r.Job.Container)
			}
		}
		findProcess(t, c.show(alice, "build").want(0).report(), leak)
	})
}

func TestRootChoosesAmongJobsWithTheSameID(t *testing.T) {
	withAgent(t, func(h *host) {
		a, b := h.newContainer(isolation{}), h.newContainer(isolation{})
		targets := []*host{a.host, b.host, a.newContainer(isolation{}).host}
		var roots []process.ID
		for _, target := range targets {
			roots = append(roots, target.openJob(alice, "build"))
		}
		h.show(root, "build").want(1, "--container")
		h.brood(root, "job", "show", "--id", "build", "--container", "ns-none").want(1, "no such job")
		hostID := h.openJob(alice, "build")
		findProcess(t, h.show(root, "build").want(0).report(), hostID)

		for i, target := range targets {
			job := target.onlyJob(alice)
			if job.State != agentapi.Open || job.Serial != 1 {
				t.Errorf("container %d lists %+v", i, job)
			}
			r := h.stop(root, "build", "--container", job.Namespace, "--kill-leaks").want(0).report()
			p := r.Processes[0]
			isItsRoot := p.NamespacePID == roots[i].PID && p.StartTicks == roots[i].StartTicks
			if !isItsRoot || target.onlyJob(alice).State != agentapi.Finished {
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
	})
}

func TestAContainersJobsSurviveTheAgent(t *testing.T) {
	isolate(t, func(h *host) {
		c, other := h.newContainer(fullIsolation), h.newContainer(fullIsolation) // Both are older than the agent.
		h.start()
		younger := h.newContainer(isolation{})
		finished := map[*container]string{c: c.finishedJob("build"), younger: younger.finishedJob("build")}
		interrupted := c.openJob(alice, "interrupted")
		_ = h.stopAgent(syscall.SIGKILL)
		h.start()

		for target, want := range finished {
			if got := target.show(alice, "build").want(0).stdout; got != want {
				t.Errorf("the job now reads\n%s\nand was\n%s", got, want)
			}
		}
		r := c.show(alice, "interrupted").want(0).wantAbsent("namespace_pid").report()
		wantIncomplete(t, r, "the agent ended")
		if *findProcess(t, r, interrupted).UID != alice {
			t.Errorf("the root's user is %d", *r.Processes[0].UID)
		}
		other.show(alice, "build").want(1, "no such job")
		c.finishedJob("build")
		c.show(alice, "build@2").want(0)
	})
}

func TestAReportOutlivesItsContainer(t *testing.T) {
	withAgent(t, func(h *host) {
		killed, exited := h.newContainer(isolation{}), h.newContainer(isolation{})
		h.launch(killed.command(alice, testkit.Brood(t), "run", "--source", "bpf", "sleep", "600"))
		var launched string
		testkit.Eventually(t, "the command", func() bool {
			jobs := h.jobs(root)
			if len(jobs) == 0 {
				return false
			}
			launched = jobs[0].ID
			return len(processesNamed(h.show(root, launched).want(0).report(), "sleep")) == 1
		})
		killed.openJob(alice, "killed")
		adopted := exited.onHost(exited.openJob(alice, "exited"))
		must(t, syscall.Kill(killed.initPID, syscall.SIGKILL))
		exited.exit()
		h.awaitNoOpenJob()

		for _, id := range []string{launched, "killed"} {
			r := h.show(root, id).want(0).report()
			wantIncomplete(t, r, "container ended while the job was open")
			wantIncomplete(t, r, "SIGKILL")
			if r.Totals.Leaked > 0 || *r.Job.Status != 128+int(syscall.SIGKILL) {
				t.Errorf("job %s has %d leaks and the status %d", id, r.Totals.Leaked, *r.Job.Status)
			}
		}
		r := h.show(root, "exited").want(0).report()
		hasWarning := strings.Contains(strings.Join(r.Warnings, "\n"), fmt.Sprintf("sh, exited %d", initStatus))
		if !hasWarning || !r.Evidence.Complete || *findProcess(t, r, adopted).Exit.Signal != int(syscall.SIGKILL) {
			t.Errorf("the warnings are %q, and the evidence is %+v", r.Warnings, r.Evidence)
		}
	})
}

func TestAContainersProfileIsNotRemovedOnTheHost(t *testing.T) {
	withAgent(t, func(h *host) {
		profile := filepath.Join(testkit.UserTempDir(t, alice), "profile")
		browser := strings.Replace(strings.Join(h.browser(profile), "' '"), "--remote-debugging-port=0", "--dump-dom", 1)
		h.newContainer(isolation{}).shell(alice, `brood job start --id build --pid $$
			mkdir `+profile+`; export HOME=`+profile+` TMPDIR=`+profile+`
			'`+browser+`'`).want(0)
		r := h.stop(root, "build", "--remove-profiles").want(0).report()
		_, err := os.Stat(profile)
		if err != nil || len(r.Profiles) != 1 || !strings.Contains(r.Profiles[0].Reason, "in a container") {
			t.Errorf("got %+v, and %v", r.Profiles, err)
		}
	})
}
