package agent_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/procfs"
)

// container is a PID namespace with its own /proc. The methods of its host run their
// commands inside it, as `docker exec` does.
type container struct {
	*host
	// initPID is its first process, in the numbers of the namespace around it.
	initPID int
	unshare *exec.Cmd
	input   io.Closer
}

// isolation is the namespaces that a container has beside those for PIDs and mounts.
type isolation struct{ clock, users bool }

const (
	// clockOffset is in seconds.
	clockOffset = 100_000
	// firstUID is the host's number for the root of a container with users of its own.
	firstUID = 200_000
	// initStatus is what a container's first process exits with.
	initStatus = 3
)

// newContainer starts one whose first process collects orphans until its input ends.
func (h *host) newContainer(with isolation) *container {
	h.t.Helper()
	unshare, enter := []string{"unshare", "--pid", "--mount", "--fork", "--kill-child"}, []string{"--pid", "--mount"}
	if with.clock {
		unshare, enter = append(unshare, "--time", "--boottime", strconv.Itoa(clockOffset)), append(enter, "--time")
	}
	// Until the mount, /proc has the numbers of the namespace outside.
	init := fmt.Sprintf(`read -r pid _ </proc/self/stat; mount -t proc proc /proc; echo $pid; cat; exit %d`, initStatus)
	c := &container{host: new(*h), unshare: h.command(root, append(unshare, "sh", "-ec", init)...)}
	if with.users {
		ids := []syscall.SysProcIDMap{{HostID: firstUID, Size: 1 << 16}}
		c.unshare.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags: syscall.CLONE_NEWUSER, UidMappings: ids, GidMappings: ids, GidMappingsEnableSetgroups: true, Credential: &syscall.Credential{},
		}
		enter = append(enter, "--user")
	}
	output, err := c.unshare.StdoutPipe()
	must(h.t, err)
	c.input, err = c.unshare.StdinPipe()
	must(h.t, err)
	c.unshare.Dir, c.unshare.Stderr = h.dir, os.Stderr
	h.launch(c.unshare)
	_, err = fmt.Fscan(bufio.NewReader(output), &c.initPID)
	must(h.t, err)
	c.enter = slices.Concat(h.enter, []string{"nsenter", "--target", strconv.Itoa(c.initPID)}, enter)
	return c
}

// exit has the first process exit, and waits until the kernel has ended all others.
func (c *container) exit() {
	c.t.Helper()
	must(c.t, c.input.Close())
	if _ = c.unshare.Wait(); c.unshare.ProcessState.ExitCode() != initStatus {
		c.t.Fatalf("the container ended with %v", c.unshare.ProcessState)
	}
}

func pidNamespaceOf(pid int) string {
	link, _ := os.Readlink(fmt.Sprintf("/proc/%d/ns/pid", pid)) // One that has ended is in none.
	return link
}

// onHost returns the host's numbers for a running process of the container.
func (c *container) onHost(inside process.ID) process.ID {
	c.t.Helper()
	pids, err := procfs.Default().PIDs()
	must(c.t, err)
	for _, pid := range pids {
		stat, status, err := process.Inspect(procfs.Member{PID: pid})
		if err == nil && pidNamespaceOf(pid) == pidNamespaceOf(c.initPID) && status.NSPIDs[1] == inside.PID {
			return process.IDIn(stat)
		}
	}
	c.t.Fatalf("the container has no process %d", inside.PID)
	return process.ID{}
}

// tell defines a shell function that needs no process of its own. `tell NAME PID`
// writes the PID and start ticks that the shell's /proc shows to stderr.
const tell = `tell() { read -r stat </proc/$2/stat; set -- $1 $stat; echo told $1 $2 ${23} >&2; }
`

// told returns what a script said of a process with tell.
func (o outcome) told(name string) (id process.ID) {
	o.t.Helper()
	_, line, _ := strings.Cut(o.stderr, "told "+name+" ")
	if _, err := fmt.Sscan(line, &id.PID, &id.StartTicks); err != nil {
		o.t.Fatalf("nothing was told of %s:\n%s", name, o.stderr)
	}
	return id
}

// orphan leaves a process running, and returns the numbers that it has where it runs.
func (h *host) orphan(uid int) process.ID {
	h.t.Helper()
	return h.shell(uid, tell+`sleep 600 & tell orphan $!`).want(0).told("orphan")
}

// openJob opens a job on a new process, which it returns.
func (h *host) openJob(uid int, id string) process.ID {
	h.t.Helper()
	process := h.orphan(uid)
	h.brood(uid, "job", "start", "--id", id, "--pid", fmt.Sprintf("%d:%d", process.PID, process.StartTicks)).want(0)
	return process
}

// onlyJob returns the one job that a user lists.
func (h *host) onlyJob(uid int) agentapi.Job {
	h.t.Helper()
	jobs := h.jobs(uid)
	if len(jobs) != 1 {
		h.t.Fatalf("user %d lists %+v, want one job", uid, jobs)
	}
	return jobs[0]
}

// listed returns a report's process of these numbers, and fails the test without one.
func listed(t *testing.T, r *report.Report, id process.ID) *report.Process {
	t.Helper()
	var have []process.ID
	for i, p := range r.Processes {
		if have = append(have, process.ID{PID: p.PID, StartTicks: p.StartTicks}); have[i] == id && strings.HasPrefix(p.ID, strconv.Itoa(id.PID)+"-") {
			return &r.Processes[i]
		}
	}
	t.Fatalf("the report lists %v, and not %v", have, id)
	return nil
}

// without fails the test if the output has one of the words.
func (o outcome) without(words ...string) outcome {
	o.t.Helper()
	for _, word := range words {
		if strings.Contains(o.stdout+o.stderr, word) {
			o.t.Errorf("%q shows in:\n%s%s", word, o.stdout, o.stderr)
		}
	}
	return o
}

// awaitEnd waits until a process of the host's numbers has ended.
func awaitEnd(t *testing.T, id process.ID) {
	t.Helper()
	testkit.Eventually(t, fmt.Sprintf("process %d to end", id.PID), func() bool { return !runs(id.PID) })
}
