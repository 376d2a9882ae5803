package cgroup

import (
	"errors"
	"io/fs"

	"github.com/brood/brood/internal/linux/process"
)

// A limit of unlimited or more means that there is none. Version 1 writes
// the largest signed number for that, rounded down to a page.
const unlimited = 1 << 62

// Limit is the memory limit of a cgroup.
type Limit struct {
	Bytes uint64
	// setBy is the cgroup that sets the limit, or nil if that is not mounted here.
	setBy *directory
}

// MemoryLimit returns the lowest memory limit of a process's cgroup and its ancestors.
// It returns nil if there is no limit, or if it cannot be read. Under version 2,
// a container cannot see the limits of ancestors that it does not mount.
func MemoryLimit(pid int) *Limit { return lowestLimit(memoryCgroups("/", pid)) }

func lowestLimit(dirs []directory) *Limit {
	lowest := Limit{Bytes: unlimited}
	if len(dirs) > 0 {
		lowest.Bytes = dirs[0].inheritedLimit()
	}
	for _, dir := range dirs {
		limit, err := dir.ownLimit()
		switch {
		case err != nil:
			return nil // The unreadable limit may be the lowest.
		case limit <= lowest.Bytes:
			// Of two equal limits, the ancestor's is reached first.
			lowest = Limit{limit, &dir}
		}
	}
	if lowest.Bytes >= unlimited {
		return nil
	}
	return &lowest
}

// ownLimit returns the limit that the cgroup itself sets.
func (d directory) ownLimit() (uint64, error) {
	limit, err := d.readNumber(d.byVersion("memory.limit_in_bytes", "memory.max"))
	if errors.Is(err, fs.ErrNotExist) {
		return unlimited, nil // The root has no limit, and neither has a cgroup without the memory controller.
	}
	return limit, err
}

// inheritedLimit returns the lowest limit of the cgroup and all its ancestors, even those that a container does not
// mount. Only version 1 has that figure.
func (d directory) inheritedLimit() uint64 {
	if d.v1 {
		if limit, err := d.readField("memory.stat", "hierarchical_memory_limit"); err == nil {
			return limit
		}
	}
	return unlimited
}

// Usage returns how many bytes of the limit are now taken by page cache, not counting
// shared memory, and how many by the kernel. A figure that cannot be read is nil.
func (l *Limit) Usage() (cache, kernel *uint64) {
	dir := l.setBy
	if dir == nil {
		return nil, nil
	}
	stat, _ := dir.read("memory.stat") // If this fails, each key is reported as missing.
	files, filesErr := process.KeyedNumber(stat, dir.byVersion("total_cache", "file"), "")
	shared, sharedErr := process.KeyedNumber(stat, dir.byVersion("total_shmem", "shmem"), "")
	if filesErr == nil && sharedErr == nil {
		// The kernel updates the two counts in separate batches, so shared may exceed files.
		cache = new(files - min(shared, files))
	}
	if bytes, err := dir.kernelMemory(stat); err == nil {
		kernel = &bytes
	}
	return cache, kernel
}

func (d directory) kernelMemory(stat string) (uint64, error) {
	if d.v1 {
		return d.readNumber("memory.kmem.usage_in_bytes")
	}
	if total, err := process.KeyedNumber(stat, "kernel", ""); err == nil {
		return total, nil
	}
	// Before Linux 5.18 there is no total, and these are its main parts.
	return sumFields(stat, "slab", "kernel_stack", "pagetables", "percpu")
}

// sumFields adds up fields of memory.stat, all of which must be present.
func sumFields(stat string, keys ...string) (sum uint64, err error) {
	for _, key := range keys {
		value, err := process.KeyedNumber(stat, key, "")
		if err != nil {
			return 0, err
		}
		sum += value
	}
	return sum, nil
}
