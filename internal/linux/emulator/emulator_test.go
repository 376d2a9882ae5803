package emulator

import (
	"os/exec"
	"runtime"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func allowedCPUs(t *testing.T) (cpus unix.CPUSet) {
	if err := unix.SchedGetaffinity(0, &cpus); err != nil {
		t.Error(err)
	}
	return cpus
}

// holdThread occupies a thread until the test ends, and returns its ID.
func holdThread(t *testing.T) int {
	thread := make(chan int)
	go func() {
		runtime.LockOSThread()
		thread <- unix.Gettid()
		<-t.Context().Done()
	}()
	return <-thread
}

func TestThreadsShareOneCPUOnlyDuringTheCall(t *testing.T) {
	all := allowedCPUs(t)
	threads := []int{holdThread(t), holdThread(t)}
	onOneCPU(func() {
		// Some of these have to be new.
		for range 20 {
			threads = append(threads, holdThread(t))
		}
		one := allowedCPUs(t)
		for _, thread := range threads {
			if one.Count() != 1 || !runsOn(thread, one) {
				t.Errorf("thread %d does not share one CPU with the caller, which has %d", thread, one.Count())
			}
		}
	})
	for _, thread := range threads {
		if !runsOn(thread, all) {
			t.Errorf("thread %d has not got its CPUs back", thread)
		}
	}
}

func TestAPinnedThreadStaysPinned(t *testing.T) {
	var one unix.CPUSet
	onOneCPU(func() { one = allowedCPUs(t) })
	thread := holdThread(t)
	if err := unix.SchedSetaffinity(thread, &one); err != nil {
		t.Fatal(err)
	}
	all := allowedCPUs(t)
	defer func() { _ = unix.SchedSetaffinity(thread, &all) }() // It can be the main thread, which never ends.
	onOneCPU(func() {})
	if !runsOn(thread, one) {
		t.Error("the thread has lost its own CPU")
	}
}

func TestAChildThatIsStartedMeanwhileHasAllCPUs(t *testing.T) {
	child := exec.CommandContext(t.Context(), "sleep", "60")
	var started sync.WaitGroup
	var err error
	onOneCPU(func() {
		started.Go(func() { err = child.Start() })
		time.Sleep(50 * time.Millisecond)
	})
	if started.Wait(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = child.Wait() })
	if !runsOn(child.Process.Pid, allowedCPUs(t)) {
		t.Error("the child has fewer CPUs than its parent")
	}
}
