package wait_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/linux/wait"
	"github.com/brood/brood/internal/testkit"
)

func TestChildren(t *testing.T) {
	for step, count := range map[string]int{"wait-any": 2, "wait-first": 1, "wait-pidfd": 1, "sigsuspend": 2} {
		t.Run(step, func(t *testing.T) {
			j := newJob(t)
			parent := j.start("spawn spawn " + step)
			j.want(parent, wait.Wait{On: wait.Child, PIDs: j.addChildren(parent, 2)[:count]})
		})
	}
}

func TestALoopWakesForItsChildren(t *testing.T) {
	j := newJob(t)
	parent := j.start("spawn epoll=-1")
	j.want(parent, wait.Wait{On: wait.Child, PIDs: j.addChildren(parent, 1), Flags: polled})
}

func TestAShellHasOneWait(t *testing.T) {
	j := newJob(t)
	shell := j.run(j.shell("/bin/sleep 600 & wait"))
	j.want(shell, wait.Wait{On: wait.Child, PIDs: j.addChildren(shell, 1)})
	if waits := j.read(shell).Waits; len(waits) != 1 {
		t.Errorf("it has %+v", waits)
	}
}

func TestSleeps(t *testing.T) {
	j := newJob(t)
	j.want(j.start("futex"), wait.Wait{On: wait.Thread})
	j.want(j.start("sigsuspend"), wait.Wait{On: wait.Timer, Detail: "signal"})
}

func TestAnUnknownCallIsSaid(t *testing.T) {
	j := newJob(t)
	testkit.NeedRoot(t)
	cmd := j.helper("semaphore")
	cmd.SysProcAttr.Cloneflags = unix.CLONE_NEWIPC // The semaphore ends with the helper.
	j.await(j.run(cmd), func(a wait.Activity) bool { return strings.Contains(a.Unknown, "in system call") })
}

func TestSuspendedAndResumed(t *testing.T) {
	j := newJob(t)
	pid := j.start("sleep")
	j.want(pid, asleep)
	j.must(unix.Kill(pid, unix.SIGSTOP))
	a := j.await(pid, func(a wait.Activity) bool { return a.State == wait.Suspended })
	if len(a.Waits) > 0 || a.IsTraced || a.StopSignal != unix.SIGSTOP && a.StopSignal != 0 {
		t.Errorf("it has %+v", a)
	}
	j.must(unix.Kill(pid, unix.SIGCONT))
	j.want(pid, asleep)
}

func TestAProcessWhoseFirstThreadHasEnded(t *testing.T) {
	j := newJob(t)
	reader, writer := j.pipe()
	holder := j.start("sleep", writer)
	pid := j.start("end-first-thread=3", reader)
	j.await(pid, func(a wait.Activity) bool {
		_, stat := j.id(pid).State()
		return stat.State == 'Z' && a.Unknown == "" && slices.ContainsFunc(a.Waits, func(w wait.Wait) bool {
			return w.On == wait.PipeRead && slices.Equal(w.PIDs, []int{holder})
		})
	})
}

// watch reads the job after a while.
func (j *job) watch() map[process.ID]wait.Activity {
	since := wait.ReadBaseline(j.members)
	time.Sleep(200 * time.Millisecond)
	return wait.Read(j.Context(), j.members, wait.Options{Since: since})
}

func TestBusyEvenIfStarved(t *testing.T) {
	j := newJob(t)
	var allowed, one unix.CPUSet
	j.must(unix.SchedGetaffinity(0, &allowed))
	for cpu := 0; one.Count() == 0; cpu++ {
		if allowed.IsSet(cpu) {
			one.Set(cpu)
		}
	}
	hog, starved := j.run(j.shell("while :; do :; done")), j.run(j.shell("while :; do :; done"))
	j.must(unix.SchedSetaffinity(hog, &one))
	j.must(unix.SchedSetaffinity(starved, &one))
	j.must(unix.Setpriority(unix.PRIO_PROCESS, starved, 19))
	testkit.Eventually(t, "a process that is busy on next to no CPU", func() bool {
		found := j.watch()
		a := found[j.id(starved)]
		return a.State == wait.Busy && *a.CPUs < 0.05 && found[j.id(hog)].State == wait.Busy
	})
	if a := j.read(hog); a.State != wait.Busy || a.CPUs != nil || a.Waits == nil || len(a.Waits) > 0 {
		t.Errorf("without a watch, it has %+v", a)
	}
}

func TestATickIsNotBusy(t *testing.T) {
	j := newJob(t)
	pid := j.start("tick")
	j.want(pid, asleep)
	testkit.Eventually(t, "the process to count as waiting", func() bool {
		a := j.watch()[j.id(pid)]
		return a.State == wait.Waiting && *a.CPUs < 0.1
	})
}

func TestEndedProcessesAreLeftOut(t *testing.T) {
	testkit.NoLeakedDescriptors(t)
	j := &job{T: t}
	alive, zombie := j.start("sleep"), j.start("")
	j.members = append(j.members, process.ID{PID: alive, StartTicks: 1})
	testkit.Eventually(t, "the exit", func() bool { return !j.id(zombie).MayBeAlive() })
	if found := wait.Read(t.Context(), j.members, wait.Options{}); len(found) != 1 || found[j.id(alive)].State == "" {
		t.Errorf("found %+v", found)
	}
}

func TestWithoutTimeAllIsUnknown(t *testing.T) {
	j := newJob(t)
	pid := j.start("sleep")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if a := wait.Read(ctx, j.members, wait.Options{})[j.id(pid)]; a.State != "" || a.Waits != nil || a.Unknown == "" {
		t.Errorf("it has %+v", a)
	}
}
