package wait_test

import (
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/linux/wait"
	"github.com/brood/brood/internal/testkit"
)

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
