package cgroup

// AvailableMemory returns how many more bytes of memory a process and its children can use: the least of what is
// left on the host, and under the limit of their cgroup and of each ancestor. Page cache counts as free. Nil means
// unknown.
func AvailableMemory(pid int) *uint64 { return availableMemory("/", pid) }

func availableMemory(root string, pid int) *uint64 {
	least, err := hostProc(root).Meminfo("MemAvailable")
	if err != nil {
		return nil
	}
	dirs := memoryCgroups(root, pid)
	for i, dir := range dirs {
		limit, err := dir.ownLimit()
		if err != nil {
			return nil
		}
		if i == len(dirs)-1 {
			// The use of an ancestor that is not mounted is unknown, but includes that of the highest one that is.
			limit = min(limit, dir.inheritedLimit())
		}
		if limit >= unlimited {
			continue
		}
		used, err := dir.unreclaimable()
		if err != nil {
			return nil
		}
		least = min(least, limit-min(used, limit))
	}
	return &least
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
