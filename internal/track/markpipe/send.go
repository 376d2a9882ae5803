package markpipe

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/procfs"
)

const (
	// maxText keeps a message below PIPE_BUF, up to which a write is never split.
	maxText = 2048
	// sendTimeout is how long a sender waits for brood to take the message. brood reads the job's memory first, which
	// should happen before the job continues.
	sendTimeout = 500 * time.Millisecond
)

// Send delivers the message of `brood mark` to every ancestor that is a polling brood, and waits until each has taken
// it. If there is no such ancestor, it does nothing.
func Send(verb event.Verb, text string) {
	proc := procfs.Default()
	self, _ := proc.Self() // If this fails, so does the Stat below.
	line := fmt.Appendf(nil, "^%d %c%s\x00", self, verb, text[:min(len(text), maxText)])
	for stat, err := proc.Stat(self); err == nil && stat.PPID > 0; stat, err = proc.Stat(stat.PPID) {
		if pipe := pipeOf(stat.PPID); pipe != "" {
			deliver(pipe, line)
		}
	}
}

// pipeOf returns the path of a process's pipe for marks, or "".
func pipeOf(pid int) string {
	dir := fmt.Sprintf("/proc/%d/fd/", pid)
	entries, _ := os.ReadDir(dir) // This fails for another user's process, which is not the job's brood.
	for _, entry := range entries {
		target, _ := os.Readlink(dir + entry.Name())
		if fd, ok := ParseMemfdLink(target); ok {
			return dir + strconv.Itoa(fd)
		}
	}
	return ""
}

// ParseMemfdLink reports whether the target of a link in /proc/PID/fd is the memfd that every polling brood holds.
// If so, it returns the descriptor number of that brood's pipe.
func ParseMemfdLink(target string) (fd int, ok bool) {
	rest, found := strings.CutPrefix(target, "/memfd:"+memfdPrefix)
	fd, err := strconv.Atoi(strings.TrimSuffix(rest, " (deleted)"))
	return fd, found && err == nil
}

func deliver(path string, line []byte) {
	// The pipe is opened for reading too, so that the sender gets no SIGPIPE if brood ends.
	fd, err := unix.Open(path, unix.O_RDWR|unix.O_NONBLOCK|unix.O_CLOEXEC|unix.O_NOCTTY, 0)
	if err != nil {
		return
	}
	defer func() { _ = unix.Close(fd) }()
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFIFO {
		return
	}
	if _, err := unix.Write(fd, line); err != nil {
		return
	}
	for began := time.Now(); waiting(fd) > 0 && time.Since(began) < sendTimeout; {
		time.Sleep(200 * time.Microsecond)
	}
}
