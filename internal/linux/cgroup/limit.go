package cgroup

import (
	"errors"
	"io/fs"
	"os"

	"github.com/brood/brood/internal/linux/process"
)

// unlimited and above is no limit. Version 1 says so with the largest signed
// number, rounded down to a page.
const unlimited = 1 << 62

// Limit is the memory limit of a cgroup.
type Limit struct {
	Bytes uint64
	// owner is nil if the cgroup that sets the limit is not mounted here.
	owner *cgroupDir
}

// MemoryLimit returns the lowest memory limit on the cgroup of a process or
// one above it. It is nil if there is none or it cannot be read.
// With cgroup v2, limits above what a container mounts are out of sight.
func MemoryLimit(pid int) *Limit {
	return memoryLimit(os.DirFS("/"), pid)
}

func memoryLimit(root fs.FS, pid int) *Limit {
	own, ok := findCgroup(root, pid)
	if !ok {
		return nil
	}
	lowest, file := Limit{Bytes: unlimited}, "memory.max"
	if own.v1 {
		lowest.Bytes, file = inheritedLimit(own), "memory.limit_in_bytes"
	}
	for dir := range own.upward {
		limit, err := dir.figure(file)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			// The root has no limit, nor has a cgroup whose parent keeps the controller to itself.
		case err != nil:
			return nil // It may be the lowest.
		case limit <= lowest.Bytes:
			// Of equal limits the outer one is reached first.
			lowest = Limit{limit, &dir}
		}
	}
	if lowest.Bytes >= unlimited {
		return nil
	}
	return &lowest
}

// inheritedLimit is version 1's own account of the ancestors' limits, which
// includes those that a container does not mount.
func inheritedLimit(dir cgroupDir) uint64 {
	stat, _ := dir.read("memory.stat") // Without it, the visible limits remain.
	limit, err := process.KeyedNumber(stat, "hierarchical_memory_limit", "")
	if err != nil {
		return unlimited
	}
	return limit
}

// Use reads how many bytes of the limit are now page cache, without shared
// memory, and how many are the kernel's. What cannot be read is nil.
func (l *Limit) Use() (cache, kernel *uint64) {
	if l.owner == nil {
		return nil, nil
	}
	stat, _ := l.owner.read("memory.stat") // Without it, every key is missing.
	files, filesErr := process.KeyedNumber(stat, l.owner.statKey("total_cache", "file"), "")
	shared, sharedErr := sharedKind.inStat(*l.owner, stat)
	if filesErr == nil && sharedErr == nil {
		// The kernel updates the two counts in separate batches.
		cache = new(files - min(shared, files))
	}
	if bytes, err := kernelMemory(*l.owner, stat); err == nil {
		kernel = &bytes
	}
	return cache, kernel
}

func kernelMemory(dir cgroupDir, stat string) (uint64, error) {
	if dir.v1 {
		return dir.figure("memory.kmem.usage_in_bytes")
	}
	if total, err := process.KeyedNumber(stat, "kernel", ""); err == nil {
		return total, nil
	}
	// Before Linux 5.18 there is no total, and these are its main parts.
	var total uint64
	for _, key := range []string{"slab", "kernel_stack", "pagetables", "percpu"} {
		part, err := process.KeyedNumber(stat, key, "")
		if err != nil {
			return 0, err
		}
		total += part
	}
	return total, nil
}
