package wait_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/linux/wait"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/procfs"
)

// job is a set of members. The test itself is outside it.
type job struct {
	*testing.T
	members []process.ID
	options wait.Options
}

func newJob(t *testing.T) *job {
	t.Parallel()
	return &job{T: t}
}

func (j *job) must(err error) {
	j.Helper()
	if err != nil {
		j.Fatal(err)
	}
}

// helper prepares a helper. Each step is a name, and perhaps "=" and its argument.
func (j *job) helper(steps string, files ...*os.File) *exec.Cmd {
	self, err := os.Executable()
	j.must(err)
	cmd := &exec.Cmd{Path: self, Args: []string{helperName}, ExtraFiles: files, Stderr: os.Stderr}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	for step := range strings.FieldsSeq(steps) {
		name, arg, _ := strings.Cut(step, "=")
		cmd.Args = append(cmd.Args, name, arg)
	}
	return cmd
}

func (j *job) shell(script string) *exec.Cmd {
	cmd := exec.Command("sh", "-c", script)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return cmd
}

// start starts a helper as a member, and returns its PID.
func (j *job) start(steps string, files ...*os.File) int { return j.run(j.helper(steps, files...)) }

func (j *job) run(cmd *exec.Cmd) int {
	j.Helper()
	j.must(cmd.Start())
	j.Cleanup(func() {
		_ = unix.Kill(-cmd.Process.Pid, unix.SIGKILL)
		_ = cmd.Wait()
	})
	return j.add(cmd.Process.Pid)
}

func (j *job) add(pid int) int {
	stat, err := procfs.Default().Stat(pid)
	j.must(err)
	j.members = append(j.members, process.IDFromStat(stat))
	return pid
}

func (j *job) id(pid int) process.ID {
	return j.members[slices.IndexFunc(j.members, func(id process.ID) bool { return id.PID == pid })]
}

// addChildren makes members of a process's children, once it has that many that sleep.
func (j *job) addChildren(pid, count int) (pids []int) {
	testkit.Eventually(j, "the children", func() bool {
		table, err := process.ReadTable()
		j.must(err)
		pids = nil
		for _, child := range table.ByPID(pid).Children {
			if !process.IsForked(child.Stat) {
				pids = append(pids, child.PID)
			}
		}
		return len(pids) == count
	})
	for _, child := range pids {
		j.add(child)
	}
	return pids
}

func (j *job) read(pid int) wait.Activity {
	return wait.Read(j.Context(), j.members, j.options)[j.id(pid)]
}

// await reads a member until its activity is as wanted, and returns that.
func (j *job) await(pid int, isWanted func(wait.Activity) bool) wait.Activity {
	j.Helper()
	for deadline := time.Now().Add(testkit.Timeout / 3); ; time.Sleep(10 * time.Millisecond) {
		if a := j.read(pid); isWanted(a) {
			return a
		} else if time.Now().After(deadline) {
			j.Fatalf("process %d has %+v", pid, a)
		}
	}
}

// want waits until a member's first thread has exactly these waits. The other threads are the Go runtime's.
func (j *job) want(pid int, want ...wait.Wait) (got []wait.Wait) {
	j.Helper()
	for i := range want {
		want[i].Main = true
		slices.Sort(want[i].PIDs)
	}
	j.Logf("process %d should have %+v", pid, want)
	j.await(pid, func(a wait.Activity) bool {
		got = slices.DeleteFunc(slices.Clone(a.Waits), func(w wait.Wait) bool { return !w.Main })
		return a.State == wait.Waiting && a.Unknown == "" &&
			cmp.Equal(got, want, cmpopts.EquateEmpty(), cmpopts.IgnoreFields(wait.Wait{}, "Socket", "Silent"))
	})
	return got
}

var (
	polled = wait.Flags{Polled: true}
	asleep = wait.Wait{On: wait.Timer, Flags: wait.Flags{HasTimeout: true}}
)

// file wraps a descriptor, which stays open until the test ends.
func (j *job) file(fd int, err error) *os.File {
	j.Helper()
	j.must(err)
	file := os.NewFile(uintptr(fd), "")
	j.Cleanup(func() { _ = file.Close() })
	return file
}

func (j *job) open(path string, flags int) *os.File {
	return j.file(unix.Open(path, flags|unix.O_CLOEXEC, 0o600))
}

func (j *job) pipe() (reader, writer *os.File) {
	ends := make([]int, 2)
	err := unix.Pipe2(ends, unix.O_CLOEXEC)
	return j.file(ends[0], err), j.file(ends[1], err)
}
