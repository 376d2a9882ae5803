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
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/procfs"
)

// container is a PID namespace with its own /proc. The methods of the embedded host run
// their commands inside it, as `docker exec` does.
type container struct {
	*host
	// initPID is the PID of its first process, as the enclosing namespace sees it.
	initPID int
	unshare *exec.Cmd
	input   io.Closer
}

// isolation says which namespaces a container has besides those for PIDs and mounts.
type isolation struct{ clock, users bool }

// fullIsolation makes a container's PIDs, start times and UIDs all differ from the host's.
var fullIsolation = isolation{clock: true, users: true}

const (
	// clockOffset is in seconds.
	clockOffset = 100_000
	// firstUID is the host's UID for the root of a container with a user namespace.
	firstUID = 200_000
	// initStatus is what a container's first process exits with.
	initStatus = 3
)

// newContainer starts a container whose first process collects orphans until its input ends.
func (h *host) newContainer(with isolation) *container {
	h.t.Helper()
	unshare := []string{"unshare", "--pid", "--mount", "--fork", "--kill-child"}
	enter := []string{"--pid", "--mount"}
	if with.clock {
		unshare = append(unshare, "--time", "--boottime", strconv.Itoa(clockOffset))
		enter = append(enter, "--time")
	}
	// Until the mount, /proc shows the PIDs of the enclosing namespace.
	init := fmt.Sprintf(`read -r pid _ </proc/self/stat; mount -t proc proc /proc; echo $pid; cat; exit %d`, initStatus)
	c := &container{host: new(*h), unshare: h.command(root, append(unshare, "sh", "-ec", init)...)}
	if with.users {
		ids := []syscall.SysProcIDMap{{HostID: firstUID, Size: 1 << 16}}
		c.unshare.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags: syscall.CLONE_NEWUSER, UidMappings: ids, GidMappings: ids,
			GidMappingsEnableSetgroups: true, Credential: &syscall.Credential{},
		}
		enter = append(enter, "--user")
	}
	output, err := c.unshare.StdoutPipe()
	must(h.t, err)
	c.input, err = c.unshare.StdinPipe()
	must(h.t, err)
	c.unshare.Dir = h.dir
	c.unshare.Stderr = os.Stderr
	h.launch(c.unshare)
	_, err = fmt.Fscan(bufio.NewReader(output), &c.initPID)
	must(h.t, err)
	c.enter = slices.Concat(h.enter, []string{"nsenter", "--target", strconv.Itoa(c.initPID)}, enter)
	return c
}

// exit makes the first process exit, and waits until the kernel has ended all others.
func (c *container) exit() {
	c.t.Helper()
	must(c.t, c.input.Close())
	_ = c.unshare.Wait()
	if c.unshare.ProcessState.ExitCode() != initStatus {
		c.t.Fatalf("the container ended with %v", c.unshare.ProcessState)
	}
}

func pidNamespaceOf(pid int) string {
	link, _ := os.Readlink(fmt.Sprintf("/proc/%d/ns/pid", pid)) // It is "" for a process that has ended.
	return link
}

// onHost returns the host's PID and start time for a running process of the container.
func (c *container) onHost(inside process.ID) process.ID {
	c.t.Helper()
	pids, err := procfs.Default().PIDs()
	must(c.t, err)
	for _, pid := range pids {
		stat, status, err := process.Inspect(procfs.Member{PID: pid})
		if err == nil && pidNamespaceOf(pid) == pidNamespaceOf(c.initPID) && status.NSPIDs[1] == inside.PID {
			return process.IDFromStat(stat)
		}
	}
	c.t.Fatalf("the container has no process %d", inside.PID)
	return process.ID{}
}

// definePrintID defines a shell function. `print_id NAME PID` writes the process's PID and
// start time, as the shell's /proc shows them, to stderr. It starts no process.
const definePrintID = `print_id() { read -r stat </proc/$2/stat; set -- $1 $stat; echo id-of $1 $2 ${23} >&2; }
`

// printedID returns what a script printed with `print_id NAME`.
func (o commandResult) printedID(name string) (id process.ID) {
	o.t.Helper()
	_, line, _ := strings.Cut(o.stderr, "id-of "+name+" ")
	if _, err := fmt.Sscan(line, &id.PID, &id.StartTicks); err != nil {
		o.t.Fatalf("no ID was printed for %s:\n%s", name, o.stderr)
	}
	return id
}

// startOrphan leaves a process running, and returns its ID in its own namespace.
func (h *host) startOrphan(uid int) process.ID {
	h.t.Helper()
	return h.shell(uid, definePrintID+`sleep 600 & print_id orphan $!`).want(0).printedID("orphan")
}

// openJob opens a job on a new process, which it returns.
func (h *host) openJob(uid int, id string) process.ID {
	h.t.Helper()
	process := h.startOrphan(uid)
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

// awaitEnd waits until a process has ended. The ID is the host's.
func awaitEnd(t *testing.T, id process.ID) {
	t.Helper()
	testkit.Eventually(t, fmt.Sprintf("process %d to end", id.PID), func() bool { return !isRunning(id.PID) })
}
