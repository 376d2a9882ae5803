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
	// patience is how long a sender waits for brood to read the job's memory.
	patience = 500 * time.Millisecond
)

// Send is for `brood mark`. It gives a message to every ancestor that is a brood which
// polls, and waits until they have taken it. Where there is none, it does nothing.
func Send(verb event.Verb, text string) {
	self, _ := procfs.Default().Self() // Without it, there are no ancestors.
	line := fmt.Appendf(nil, "^%d %c%s\x00", self, verb, text[:min(len(text), maxText)])
	for stat, err := procfs.Default().Stat(self); err == nil && stat.PPID > 0; stat, err = procfs.Default().Stat(stat.PPID) {
		if pipe := pipeOf(stat.PPID); pipe != "" {
			deliver(pipe, line)
		}
	}
}

// pipeOf returns the path of a process's pipe for marks, or "".
func pipeOf(pid int) string {
	dir := fmt.Sprintf("/proc/%d/fd/", pid)
	entries, _ := os.ReadDir(dir) // Another user's process is not the job's brood.
	for _, entry := range entries {
		target, _ := os.Readlink(dir + entry.Name())
		if fd, ok := ParseSign(target); ok {
			return dir + strconv.Itoa(fd)
		}
	}
	return ""
}

// ParseSign reports whether a descriptor with this target is the memfd that every
// polling brood holds, and returns the number of that brood's pipe.
func ParseSign(target string) (fd int, ok bool) {
	rest, found := strings.CutPrefix(target, "/memfd:"+signName)
	fd, err := strconv.Atoi(strings.TrimSuffix(rest, " (deleted)"))
	return fd, found && err == nil
}

func deliver(path string, line []byte) {
	// With a reading end of its own, the sender gets no SIGPIPE if brood ends.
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
	for began := time.Now(); waiting(fd) > 0 && time.Since(began) < patience; {
		time.Sleep(200 * time.Microsecond)
	}
}
