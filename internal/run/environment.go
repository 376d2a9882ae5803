package run

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/brood/brood/procfs"
)

// ownPID returns brood's PID in /proc. If /proc does not show brood, it returns 0, for which every read fails.
func ownPID() int {
	self, _ := procfs.Default().Self()
	return self
}

// outputPipes returns the link targets in /proc of brood's stdout and stderr, if they are pipes or sockets. The
// reader of either waits until every writer has closed it. Node.js gives its children sockets instead of pipes. The
// result is nil if a target cannot be read.
func outputPipes() []string {
	pipes := []string{}
	for i, file := range []*os.File{os.Stdout, os.Stderr} {
		if info, err := file.Stat(); err != nil || info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 {
			continue
		}
		target, err := os.Readlink("/proc/self/fd/" + strconv.Itoa(i+1))
		if err != nil {
			return nil
		}
		// A runner's pipe has no path. The Action relays the output through a named one, which holds up no step.
		if !filepath.IsAbs(target) {
			pipes = append(pipes, target)
		}
	}
	return pipes
}
