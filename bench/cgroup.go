package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// A cgroup is the directory of a new cgroup. Tracers filter their events by it, and it
// gives the kernel's own count of a job's CPU time and processes.
type cgroup string

// newCgroup creates a cgroup in the version 2 hierarchy.
func newCgroup() (cgroup, error) {
	for _, root := range []string{"/sys/fs/cgroup", "/sys/fs/cgroup/unified"} {
		var fs unix.Statfs_t
		if unix.Statfs(root, &fs) == nil && fs.Type == unix.CGROUP2_SUPER_MAGIC {
			dir, err := os.MkdirTemp(root, "brood-bench-")
			return cgroup(dir), err
		}
	}
	return "", errors.New("make a cgroup: cgroup2 is not mounted at /sys/fs/cgroup or /sys/fs/cgroup/unified")
}

func (c cgroup) file(name string) string { return filepath.Join(string(c), name) }

// wrap returns a command line that moves itself into the cgroup and then runs args.
func (c cgroup) wrap(args []string) []string {
	return append([]string{"/bin/sh", "-c", `echo 0 >"$0" && exec "$@"`, c.file("cgroup.procs")}, args...)
}

func (c cgroup) cpu() (time.Duration, error) {
	micros, err := readNumber(c.file("cpu.stat"), "usage_usec")
	return time.Duration(micros) * time.Microsecond, err
}

func (c cgroup) pids() ([]string, error) {
	list, err := os.ReadFile(c.file("cgroup.procs"))
	return strings.Fields(string(list)), err
}

// killAll kills the processes that a job left behind, which would count for the next job.
func (c cgroup) killAll() error {
	return await("the job's processes to end", 10*time.Millisecond, func() (bool, error) {
		populated, err := readNumber(c.file("cgroup.events"), "populated")
		if err != nil || populated == 0 {
			return true, err
		}
		return false, os.WriteFile(c.file("cgroup.kill"), []byte("1"), 0)
	})
}

func (c cgroup) remove() error { return errors.Join(c.killAll(), os.Remove(string(c))) }
