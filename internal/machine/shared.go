package machine

import (
	"fmt"
	"io/fs"
	"os"

	"github.com/brood/brood/internal/proc"
)

// SharedMemoryOf returns a reader of the bytes of shared memory in the memory
// cgroup of a process, or else on the host. It chooses once, so that any two
// readings can be compared. The reader opens one file, and outlives the process.
func SharedMemoryOf(pid int) func() (uint64, error) {
	return sharedMemoryOf(os.DirFS("/"), pid)
}

func sharedMemoryOf(root fs.FS, pid int) func() (uint64, error) {
	if own, ok := findCgroup(root, pid); ok {
		// A cgroup without the controller is charged to the nearest one above it.
		for dir := range own.upward {
			if _, err := dir.sharedMemory(); err == nil {
				return dir.sharedMemory
			}
		}
	}
	return func() (uint64, error) { return hostSharedMemory(root) }
}

func (d cgroupDir) sharedMemory() (uint64, error) {
	stat, err := d.read("memory.stat")
	if err != nil {
		return 0, fmt.Errorf("read the cgroup's shared memory: %w", err)
	}
	return sharedIn(d, stat)
}

func sharedIn(dir cgroupDir, stat string) (uint64, error) {
	return proc.KeyedNumber(stat, dir.statKey("total_shmem", "shmem"), "")
}

func hostSharedMemory(root fs.FS) (uint64, error) {
	kib, err := hostFigure(root, "meminfo", "Shmem:", "kB")
	if err != nil {
		return 0, fmt.Errorf("read the host's shared memory: %w", err)
	}
	return kib << 10, nil
}
