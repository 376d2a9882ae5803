package cgroup

import (
	"math"
	"os"
	"path"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/procfs"
)

// AvailableTasks returns how many more threads or processes brood may create under pids.max and
// `ulimit -u`, up to the number wanted. A limit that cannot be read is ignored.
func AvailableTasks(wanted int) int {
	return max(0, min(wanted, tasksLeftInCgroup("/"), tasksLeftForUser(wanted)))
}

// tasksLeftInCgroup assumes the usual mount points. In a container that mounts only its
// own cgroup the path does not exist, and the walk through the ancestors ends at that cgroup.
func tasksLeftInCgroup(root string) int {
	left := math.MaxInt
	for _, group := range cgroupsOf(root, "self") {
		mountPoint := path.Join(root, "sys/fs/cgroup")
		if hasController(group.Controllers, "pids") {
			mountPoint += "/pids"
		} else if group.Controllers != "" {
			continue
		}
		own := directory{mountPoint: mountPoint, path: path.Join(mountPoint, path.Clean("/"+group.Path))}
		for _, dir := range own.withAncestors() {
			limit, err := dir.readNumber("pids.max")
			if err != nil || limit > math.MaxInt32 {
				continue
			}
			if used, err := dir.readNumber("pids.current"); err == nil {
				left = min(left, int(limit)-int(used))
			}
		}
	}
	return left
}

func tasksLeftForUser(wanted int) int {
	var limit unix.Rlimit
	if os.Getuid() == 0 || unix.Getrlimit(unix.RLIMIT_NPROC, &limit) != nil || limit.Cur > math.MaxInt32 {
		return wanted
	}
	left := int(limit.Cur)
	// Counting the user's threads reads all of /proc. Skip that if the whole host is far from the limit.
	var system unix.Sysinfo_t
	if unix.Sysinfo(&system) == nil && left-int(system.Procs) >= wanted {
		return wanted
	}
	pids, _ := procfs.Default().PIDs()
	for _, pid := range pids {
		stat, status, err := process.Inspect(procfs.Member{PID: pid})
		if err == nil && status.UID == uint32(os.Getuid()) {
			left -= stat.Threads
		}
	}
	return left
}
