package wait_test

import (
	"fmt"
	"os"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/linux/wait"
	"github.com/brood/brood/internal/testkit"
)

// inNewNetwork calls work on a thread in a new network namespace. What it starts stays there.
func (j *job) inNewNetwork(work func()) {
	testkit.NeedRoot(j)
	runtime.LockOSThread()
	home := j.open("/proc/thread-self/ns/net", unix.O_RDONLY)
	j.must(unix.Unshare(unix.CLONE_NEWNET))
	work()
	j.must(unix.Setns(int(home.Fd()), unix.CLONE_NEWNET))
	runtime.UnlockOSThread()
}

func TestAnotherNetworkNamespace(t *testing.T) {
	j := newJob(t)
	outerReader, outerWriter := j.socketPair()
	var reader, sandboxed, writer, listener, port int
	j.inNewNetwork(func() {
		innerReader, innerWriter := j.socketPair()
		s := j.listen(unix.AF_INET, &unix.SockaddrInet4{})
		port = s.address.(*unix.SockaddrInet4).Port
		reader = j.start("read=3", innerReader)
		sandboxed = j.start("read=3", outerReader)
		writer = j.start("sleep", innerWriter, outerWriter)
		listener = j.start("accept=3", s.File)
	})
	j.want(reader, wait.Wait{On: wait.PipeRead, PIDs: []int{writer}})
	j.want(sandboxed, wait.Wait{On: wait.PipeRead, PIDs: []int{writer}})
	j.want(listener, wait.Wait{On: wait.Listener, Detail: fmt.Sprint("port ", port)})
}

func TestAChildInAnotherPIDNamespace(t *testing.T) {
	j := newJob(t)
	testkit.NeedRoot(t)
	cmd := j.helper("spawn spawn wait-first")
	cmd.SysProcAttr.Cloneflags = unix.CLONE_NEWPID
	parent := j.run(cmd)
	j.want(parent, wait.Wait{On: wait.Child, PIDs: j.addChildren(parent, 2)[:1]})
}

func TestAViewerLearnsOnlyWhatProcWouldShow(t *testing.T) {
	j := newJob(t)
	testkit.NeedRoot(t)
	reader, writer := j.pipe()
	as := func(uid int, steps string, file *os.File, capabilities ...uintptr) int {
		cmd := testkit.AsUser(j.helper(steps, file), uid, capabilities...)
		cmd.Path = testkit.Public(t, cmd.Path)
		return j.run(cmd)
	}
	own := as(testkit.PlainUser, "read=3", reader)
	closed := []int{
		j.start("sleep", writer),
		as(testkit.OtherUser, "sleep", writer),
		as(testkit.PlainUser, "undumpable sleep", writer),
		as(testkit.PlainUser, "sleep", writer, unix.CAP_NET_RAW),
	}
	for _, pid := range closed {
		j.want(pid, asleep)
	}
	j.want(own, wait.Wait{On: wait.PipeRead, PIDs: closed})

	j.options.Viewer = &wait.Viewer{UID: testkit.PlainUser}
	j.await(own, func(a wait.Activity) bool {
		return len(a.Waits) > 0 && a.Waits[0].On == wait.PipeRead && len(a.Waits[0].PIDs) == 0 && a.Waits[0].PIDsIncomplete
	})
	for _, pid := range closed {
		a := j.await(pid, func(a wait.Activity) bool { return a.State == wait.Waiting })
		if a.Waits != nil || a.Ports != nil || a.Unknown == "" {
			t.Errorf("process %d shows %+v", pid, a)
		}
	}
}
