package cgroup

import (
	"fmt"
	"io/fs"
	"os"

	"github.com/brood/brood/internal/linux/process"
)

// kind is a kind of memory, by its keys in memory.stat of both versions and in meminfo.
type kind struct{ name, v1, v2, meminfo string }

var (
	sharedKind    = kind{"shared", "total_shmem", "shmem", "Shmem:"}
	anonymousKind = kind{"anonymous", "total_rss", "anon", "AnonPages:"}
)

// SharedMemoryOf returns a reader of the bytes of shared memory in the memory
// cgroup of a process, or else on the host. It chooses once, so that any two
// readings can be compared. The reader opens one file, and outlives the process.
func SharedMemoryOf(pid int) func() (uint64, error) { return sharedKind.reader(os.DirFS("/"), pid) }

// AnonymousMemoryOf is [SharedMemoryOf] for the private memory that is not in swap.
func AnonymousMemoryOf(pid int) func() (uint64, error) {
	return anonymousKind.reader(os.DirFS("/"), pid)
}

func (k kind) reader(root fs.FS, pid int) func() (uint64, error) {
	if own, ok := findCgroup(root, pid); ok {
		// A cgroup without the controller is charged to the nearest one above it.
		for dir := range own.upward {
			if _, err := k.inCgroup(dir); err == nil {
				return func() (uint64, error) { return k.inCgroup(dir) }
			}
		}
	}
	return func() (uint64, error) { return k.onHost(root) }
}

func (k kind) inCgroup(dir cgroupDir) (uint64, error) {
	stat, err := dir.read("memory.stat")
	if err != nil {
		return 0, fmt.Errorf("read the cgroup's %s memory: %w", k.name, err)
	}
	return k.inStat(dir, stat)
}

func (k kind) inStat(dir cgroupDir, stat string) (uint64, error) {
	return process.KeyedNumber(stat, dir.statKey(k.v1, k.v2), "")
}

func (k kind) onHost(root fs.FS) (uint64, error) {
	kib, err := hostFigure(root, "meminfo", k.meminfo, "kB")
	if err != nil {
		return 0, fmt.Errorf("read the host's %s memory: %w", k.name, err)
	}
	return kib << 10, nil
}
