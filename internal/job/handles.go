package job

import (
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/brood/brood/internal/event"
	"github.com/brood/brood/internal/proc"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/build"
	"github.com/brood/brood/internal/socket"
)

// outputPipes names brood's stdout and stderr as /proc does, if a reader waits for
// their end. Node.js gives its children sockets for that.
func outputPipes() (pipes []string) {
	for i, file := range []*os.File{os.Stdout, os.Stderr} {
		info, err := file.Stat()
		if err != nil || info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 {
			continue
		}
		if target, err := os.Readlink("/proc/self/fd/" + strconv.Itoa(i+1)); err == nil {
			pipes = append(pipes, target)
		}
	}
	return pipes
}

// addHandles tells each running process's ports, and whether it writes to one of the pipes.
// If those may not be all of the job's output, holding none of them proves nothing.
func addHandles(r *report.Report, pipes []string, allPipes bool) {
	var listeners socket.Listeners
	read := func(dir proc.Dir) (h build.Handles, _ error) {
		descriptors, err := dir.Descriptors()
		if err != nil {
			return h, err
		}
		h.Ports, _ = listeners.Ports(dir, descriptors) // They stay unknown.
		if holds := writesTo(dir, descriptors, pipes); holds || allPipes {
			h.HoldsOutput = &holds
		}
		return h, nil
	}
	build.AddHandles(r, func(text string) build.Handles {
		id, _ := event.ParseID(text) // The zero ID cannot be read.
		handles, _ := proc.Read(proc.IDOf(id), read)
		return handles
	})
}

func writesTo(dir proc.Dir, descriptors map[int]string, pipes []string) bool {
	for fd, target := range descriptors {
		if slices.Contains(pipes, target) {
			if writable, _ := dir.Writable(fd); writable || strings.HasPrefix(target, "socket:") {
				return true
			}
		}
	}
	return false
}
