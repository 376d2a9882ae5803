package cgroup

import (
	"io/fs"
	"math"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/procfs"
)

// TaskRoom returns how many more threads or processes we may make under
// `ulimit -u` and pids.max, up to enough. A limit that cannot be read is none.
func TaskRoom(enough int) int {
	return max(0, min(enough, cgroupTaskRoom(os.DirFS("/")), userTaskRoom(enough)))
}

// cgroupTaskRoom looks where cgroups are usually mounted. In a container that
// mounts only its own, the way upward ends at that one.
func cgroupTaskRoom(root fs.FS) int {
	room := math.MaxInt
	data, _ := fs.ReadFile(root, "proc/self/cgroup")
	groups, _ := process.ParseCgroups(string(data)) // A missing or malformed file names none.
	for _, g := range groups {
		top := "sys/fs/cgroup"
		if slices.Contains(strings.Split(g.Controllers, ","), "pids") {
			top += "/pids"
		} else if g.Controllers != "" {
			continue
		}
		for dir := range (cgroupDir{root: root, top: top, path: path.Join(top, path.Clean("/"+g.Path))}).upward {
			limit, err := dir.figure("pids.max")
			if err != nil || limit > math.MaxInt32 {
				continue
			}
			if used, err := dir.figure("pids.current"); err == nil {
				room = min(room, int(limit)-int(used))
			}
		}
	}
	return room
}

// userTaskRoom counts the user's threads only if those of the whole host come near the limit.
func userTaskRoom(enough int) int {
	var limit unix.Rlimit
	if os.Getuid() == 0 || unix.Getrlimit(unix.RLIMIT_NPROC, &limit) != nil || limit.Cur > math.MaxInt32 {
		return enough
	}
	room := int(limit.Cur)
	var host unix.Sysinfo_t
	if unix.Sysinfo(&host) == nil && room-int(host.Procs) >= enough {
		return enough
	}
	pids, _ := procfs.Default().PIDs()
	for _, pid := range pids {
		room -= threadsOf(pid, uint32(os.Getuid()))
	}
	return room
}

// threadsOf returns 0 for a process that has gone, or is another user's.
func threadsOf(pid int, uid uint32) int {
	stat, err := procfs.Default().Stat(pid)
	if err != nil {
		return 0
	}
	if status, err := process.Read(process.IDIn(stat), process.Dir.Status); err != nil || status.UID != uid {
		return 0
	}
	return stat.Threads
}
