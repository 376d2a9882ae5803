package agent_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/testkit"
)

// wantHidden checks that no route shows the job to this user.
func (h *host) wantHidden(uid int, job agentapi.Job) {
	h.t.Helper()
	for _, query := range []string{"", "?container=" + job.Namespace} {
		for _, route := range [][2]string{
			{"GET", ""}, {"DELETE", ""}, {"GET", "/memory"}, {"GET", "/survivors"}, {"POST", "/settle"}, {"POST", "/stop"},
		} {
			h.callAPI(uid, 404, route[0], "/v1/jobs/"+job.ID+route[1]+query, "")
		}
		h.callAPI(uid, 200, "GET", "/v1/jobs"+query, "").wantAbsent(job.ID)
	}
}

func TestAContainerReachesNoOthersJobs(t *testing.T) {
	withAgent(t, func(h *host) {
		c, other := h.newContainer(isolation{}), h.newContainer(isolation{})
		inner := c.newContainer(isolation{})
		for _, uid := range []int{root, alice} {
			h.openJob(uid, "secret")
			other.openJob(uid, "secret")
			inner.openJob(uid, "secret")
		}
		c.openJob(bob, "secret")
		jobs := h.jobs(root)

		for _, job := range jobs {
			if job.UID != bob {
				c.wantHidden(int(job.UID), job)
			}
		}
		c.brood(root, "job", "stop", "--id", "secret", "--user", strconv.Itoa(bob)).want(1, "not a container's")
		c.callAPI(root, 403, "GET", "/v1/jobs?user="+strconv.Itoa(alice), "")
		// Nor can a user of the host stop the job of a container's user with the same UID.
		h.brood(bob, "job", "stop", "--id", "secret", "--container", c.onlyJob(bob).Namespace).want(1, "no such job")
		isClosed := func(job agentapi.Job) bool { return job.State != agentapi.Open }
		if now := h.jobs(root); len(now) != 7 || slices.ContainsFunc(now, isClosed) {
			t.Errorf("the jobs were %+v, and are %+v", jobs, now)
		}
	})
}

func TestAContainerAdoptsNoOthersProcess(t *testing.T) {
	withAgent(t, func(h *host) {
		c, other := h.newContainer(isolation{}), h.newContainer(isolation{})
		// This raises the PIDs of the other processes above any that exists in the container c.
		other.shell(root, `for _ in $(seq 300); do (:); done`).want(0)
		for _, uid := range []int{root, alice} {
			ofHost, ofOther := h.startOrphan(uid), other.startOrphan(uid)
			for _, id := range []process.ID{ofHost, ofOther, other.onHost(ofOther)} {
				c.brood(uid, "job", "start", "--id", "x", "--pid", strconv.Itoa(id.PID)).want(1, "no such process")
				c.callAPI(uid, 403, "POST", "/v1/jobs", fmt.Sprintf(`{"thread": %d}`, id.PID))
			}
		}
		ofAlice := c.startOrphan(alice)
		c.brood(root, "job", "start", "--id", "x", "--pid", strconv.Itoa(ofAlice.PID)).want(1, "permission denied")
		if jobs := h.jobs(root); len(jobs) > 0 {
			t.Errorf("the agent opened %+v", jobs)
		}
	})
}

func TestAReusedNamespaceInodeGivesNoAccessToOldJobs(t *testing.T) {
	withAgent(t, func(h *host) {
		// The kernel frees an inode a little later, and may give it to any new namespace on the machine.
		ended := map[string]agentapi.Job{}
		testkit.Eventually(t, "an inode to be used again", func() bool {
			c := h.newContainer(isolation{})
			defer c.exit()
			inode := pidNamespaceOf(c.initPID)
			if job, isReused := ended[inode]; isReused {
				c.wantHidden(alice, job)
				h.brood(root, "job", "show", "--id", job.ID, "--container", job.Namespace).want(0)
				return true
			}
			c.finishedJob("secret")
			ended[inode] = c.onlyJob(alice)
			return false
		})
	})
}

func TestCallersWhosePIDsCannotBeTranslatedAreRefused(t *testing.T) {
	withAgent(t, func(h *host) {
		deepest := h
		for range 4 {
			deepest = deepest.newContainer(isolation{}).host
		}
		process := deepest.openJob(alice, "deep")
		findProcess(t, deepest.show(alice, "deep").want(0).report(), process)

		foreignProc := *h
		foreignProc.enter = []string{"unshare", "--pid", "--fork"}
		// This agent is in a container, and so the host is outside its namespace.
		outside := *h
		c := h.newContainer(isolation{})
		c.socket = filepath.Join(h.dir, "inner.sock")
		c.state = filepath.Join(h.dir, "inner")
		outside.socket = c.socket
		h.launch(c.command(root, c.agentCommand()...))
		testkit.Eventually(t, "the container's agent", func() bool { return c.brood(alice, "job", "list").status == 0 })

		tooDeep := deepest.newContainer(isolation{}).host
		for reason, target := range map[string]*host{
			"more than 4 PID namespaces":    tooDeep,
			"/proc is that of another":      &foreignProc,
			"outside its own PID namespace": &outside,
		} {
			target.brood(root, "job", "list").want(1, reason)
			target.brood(alice, "run", "--source", "bpf", "true").want(125, reason)
		}
		for _, target := range []*host{tooDeep, &outside} {
			target.callAPI(root, 403, "GET", "/v1/processes", "").want(0, string(agentapi.OtherNamespace))
		}
		r := tooDeep.brood(alice, "run", "--quiet", "--json", "-", "true").want(0, "polling").report()
		if r.Source != "procfs" {
			t.Errorf("a plain user's source is %s, want procfs", r.Source)
		}
		quiet := tooDeep.brood(root, "run", "--quiet", "--json", "-", "true").want(0)
		if quiet.stderr != "" || quiet.report().Source != "bpf" {
			t.Errorf("root should fall back to BPF with no warning:\n%s", quiet.stderr)
		}
	})
}

func TestAUserNamespaceTrustsNoSocketThatOthersCanReplace(t *testing.T) {
	withAgent(t, func(h *host) {
		c := h.newContainer(isolation{users: true})
		links := testkit.TempDir(t)
		must(t, os.Symlink(h.socket, links+"/brood.sock"))
		// In the container, the host's root appears as the user nobody. So that user must not trust the
		// agent merely for having the same UID.
		const nobody = 65534
		for mode, status := range map[os.FileMode]int{0o755: 0, 0o775: 1, 0o757 | os.ModeSticky: 1} {
			must(t, os.Chmod(h.dir, mode))
			words := map[int]string{0: "No jobs", 1: "others may write"}[status]
			for _, uid := range []int{root, alice, nobody} {
				c.brood(uid, "job", "list").want(status, words)
			}
			c.brood(alice, "job", "list", "--socket", links+"/brood.sock").want(status, words)
		}

		// Anybody may take an abstract name, which has no directory.
		listener, err := net.Listen("unix", "@brood")
		must(t, err)
		defer listener.Close()
		c.brood(alice, "job", "list", "--socket", "@brood").want(1, "not trusted")
	})
}

func TestAUserNamespaceWithoutAMapLearnsNoUID(t *testing.T) {
	withAgent(t, func(h *host) {
		c := h.newContainer(isolation{})
		// `id` prints what the kernel shows for an unmapped user.
		script := c.shell(root, `unshare --user sh -ec 'id -u >&2; brood job start --id a --pid $$; brood job list --json'`)
		if job := decode[agentapi.JobList](script).Jobs[0]; fmt.Sprintln(job.UID) != script.stderr {
			t.Errorf("the job's user is %d, want %s", job.UID, script.stderr)
		}
	})
}
