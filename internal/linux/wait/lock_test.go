package wait_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/linux/wait"
	"github.com/brood/brood/internal/testkit"
)

// lockFile returns a path, and a function that opens it anew.
func (j *job) lockFile() (string, func() *os.File) {
	path := filepath.Join(testkit.TempDir(j), "lock")
	return path, func() *os.File { return j.open(path, unix.O_RDWR|unix.O_CREAT) }
}

// hold starts a member that takes a lock, and returns once it has.
func (j *job) hold(step string, file *os.File) int {
	pid := j.start(step+" sleep", file)
	j.want(pid, asleep)
	return pid
}

func TestAFlockIsHeldByAllWhoShareIt(t *testing.T) {
	j := newJob(t)
	path, open := j.lockFile()
	shared := open()
	j.must(j.helper("flock=3", shared).Run()) // Its taker is gone, as after a shell's `flock 9`.
	holders := []int{j.start("sleep", shared), j.start("sleep", shared)}
	j.hold("posix-byte=0", open())
	j.start("sleep", open())
	for _, step := range []string{"flock=3", "flock-shared=3"} {
		j.want(j.start(step, open()), wait.Wait{On: wait.Lock, Detail: path, PIDs: holders})
	}
}

func TestOnlyTheRangeThatIsWantedCounts(t *testing.T) {
	for _, step := range []string{"posix-byte", "ofd-byte"} {
		t.Run(step, func(t *testing.T) {
			j := newJob(t)
			path, open := j.lockFile()
			holder := j.hold(step+"=5", open())
			j.hold(step+"=6", open())
			j.hold("flock=3", open())
			for _, steps := range []string{"posix-byte=1 posix-byte=5", "ofd-byte=2 ofd-byte=5"} {
				j.want(j.start(steps, open()), wait.Wait{On: wait.Lock, Detail: path, PIDs: []int{holder}})
			}
		})
	}
}

func TestALockUnderAnotherName(t *testing.T) {
	j := newJob(t)
	path, open := j.lockFile()
	holder := j.hold("flock=3", open())
	j.must(os.Link(path, path+"2"))
	waiter := j.start("flock=3", j.open(path+"2", unix.O_RDWR))
	j.want(waiter, wait.Wait{On: wait.Lock, Detail: path + "2", PIDs: []int{holder}})
}

func TestAnOutsiderSharesALock(t *testing.T) {
	j := newJob(t)
	path, open := j.lockFile()
	j.must(unix.Flock(int(open().Fd()), unix.LOCK_SH))
	name, err := os.ReadFile("/proc/self/comm")
	j.must(err)
	us := []wait.Outsider{{PID: os.Getpid(), Name: strings.TrimSpace(string(name)), UID: uint32(os.Getuid())}}
	waiter := j.start("flock=3", open())
	j.want(waiter, wait.Wait{On: wait.Lock, Detail: path, PIDs: []int{os.Getpid()}, Outsiders: us})
	member := j.hold("flock-shared=3", open())
	j.want(waiter, wait.Wait{On: wait.Lock, Detail: path, PIDs: []int{os.Getpid(), member}, Outsiders: us})
}

func TestALockWhoseHolderCannotBeNamed(t *testing.T) {
	j := newJob(t)
	path, open := j.lockFile()
	j.must(j.helper("flock=3", open()).Run()) // The test holds it now, but the kernel names the helper.
	j.want(j.start("flock=3", open()), wait.Wait{On: wait.Lock, Detail: path})
}
