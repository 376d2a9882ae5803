package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// A cgroup is the directory of a new cgroup v2. Peers filter by it, and it
// gives the kernel's own account of a job's CPU time and members.
type cgroup string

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

func (c cgroup) cpu() (time.Duration, error) {
	micros, err := readNumber(c.file("cpu.stat"), "usage_usec")
	return time.Duration(micros) * time.Microsecond, err
}

func (c cgroup) pids() ([]string, error) {
	list, err := os.ReadFile(c.file("cgroup.procs"))
	return strings.Fields(string(list)), err
}

// clear ends what a job left behind, which would count for the next one.
func (c cgroup) clear() error {
	return await("the job's processes to end", 10*time.Millisecond, func() (bool, error) {
		populated, err := readNumber(c.file("cgroup.events"), "populated")
		if err != nil || populated == 0 {
			return true, err
		}
		return false, os.WriteFile(c.file("cgroup.kill"), []byte("1"), 0)
	})
}

func (c cgroup) remove() error { return errors.Join(c.clear(), os.Remove(string(c))) }

// readNumber returns the number after key, in a file of the kernel's with one
// key to a line.
func readNumber(path, key string) (uint64, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	number, err := findNumber(data, key)
	if err != nil {
		return 0, fmt.Errorf("read %s: %w", path, err)
	}
	return number, nil
}

func findNumber(data []byte, key string) (uint64, error) {
	for line := range strings.Lines(string(data)) {
		if fields := strings.Fields(line); len(fields) > 1 && fields[0] == key {
			return strconv.ParseUint(fields[1], 10, 64)
		}
	}
	return 0, fmt.Errorf("no line for %s", key)
}
