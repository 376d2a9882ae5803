package run

import (
	"os"
	"runtime"
	"strconv"
	"sync"

	"github.com/brood/brood/internal/linux/cgroup"
)

const (
	// maxRunning bounds the threads that run Go code, which is otherwise one for each CPU.
	maxRunning = 2
	// maxBlocked is how many goroutines can be in a system call at once: the
	// main one, the network poller, the reader of events, the wait for the command,
	// three readers of memory figures, and four for stderr, files and the guards.
	maxBlocked = 11
)

// ReserveThreads makes now the threads that this process can need later. The
// job shares its `ulimit -u` and its pids.max and may use them up, and the Go
// runtime dies when it cannot make a thread. It keeps idle ones for ever.
//
// Under a tight limit, half of what is left stays for the job.
func ReserveThreads() {
	runtime.GOMAXPROCS(min(runtime.GOMAXPROCS(0), maxRunning))
	const wanted = maxRunning + maxBlocked

	// Goroutines that are locked at the same time each have a thread of their own.
	var locked, unlocked sync.WaitGroup
	release := make(chan struct{})
	for range cgroup.TaskRoom(2*wanted) / 2 {
		locked.Add(1)
		unlocked.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			locked.Done()
			<-release
		})
	}
	locked.Wait()
	close(release)
	unlocked.Wait()
}

// signThread is the name by which an adapter knows brood among its ancestors.
const signThread = "brood:run"

// nameSignThread gives that name to a thread other than the main one, so the process keeps its own.
// Unlike the binary's name it cannot be changed by a copy, and unlike a descriptor every user can read it.
func nameSignThread() error {
	threads, err := os.ReadDir("/proc/self/task")
	if err != nil {
		return err
	}
	main := strconv.Itoa(ownPID())
	for _, thread := range threads {
		if thread.Name() != main {
			return os.WriteFile("/proc/self/task/"+thread.Name()+"/comm", []byte(signThread), 0)
		}
	}
	return nil
}
