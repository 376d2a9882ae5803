package cgroup

import "cmp"

// AvailableMemory returns how many more bytes of memory a process and its children can use: the lesser of what
// is left under their cgroup's limit and on the host. Page cache counts as free. Nil means unknown.
func AvailableMemory(pid int) *uint64 {
	available, err := hostProc("/").Meminfo("MemAvailable")
	if err != nil {
		return nil
	}
	dirs := memoryCgroups("/", pid)
	limit := lowestLimit(dirs)
	if limit == nil {
		return &available
	}
	used, err := cmp.Or(limit.setBy, &dirs[0]).unreclaimable()
	if err != nil {
		return nil
	}
	return new(min(available, limit.Bytes-min(used, limit.Bytes)))
}

// unreclaimable returns the cgroup's memory use without its page cache.
func (d directory) unreclaimable() (uint64, error) {
	used, err := d.readNumber(d.byVersion("memory.usage_in_bytes", "memory.current"))
	if err != nil {
		return 0, err
	}
	stat, _ := d.read("memory.stat") // If this fails, each key is reported as missing.
	prefix := d.byVersion("total_", "")
	cache, err := sumFields(stat, prefix+"active_file", prefix+"inactive_file")
	return used - min(cache, used), err
}
