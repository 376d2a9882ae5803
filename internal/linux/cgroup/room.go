package cgroup

import (
	"io/fs"
	"os"

	"github.com/brood/brood/internal/linux/process"
)

// Room returns how much more memory a process and its children can take: the
// lesser of what their cgroup's limit and the host have left. Page cache counts
// as free. It is nil if that cannot be read.
func Room(pid int) *uint64 { return room(os.DirFS("/"), pid) }

func room(root fs.FS, pid int) *uint64 {
	kib, err := hostFigure(root, "meminfo", "MemAvailable:", "kB")
	if err != nil {
		return nil
	}
	left := kib << 10
	if limit := memoryLimit(root, pid); limit != nil {
		dir, _ := findCgroup(root, pid)
		if limit.owner != nil {
			dir = *limit.owner
		}
		used, err := dir.unreclaimable()
		if err != nil {
			return nil
		}
		left = min(left, limit.Bytes-min(used, limit.Bytes))
	}
	return &left
}

func (d cgroupDir) unreclaimable() (uint64, error) {
	used, err := d.figure(d.statKey("memory.usage_in_bytes", "memory.current"))
	if err != nil {
		return 0, err
	}
	stat, _ := d.read("memory.stat") // Without it, every key is missing.
	for _, list := range []string{"active_file", "inactive_file"} {
		cache, err := process.KeyedNumber(stat, d.statKey("total_"+list, list), "")
		if err != nil {
			return 0, err
		}
		used -= min(cache, used)
	}
	return used, nil
}

// hostFigure reads one line of a file in /proc.
func hostFigure(root fs.FS, name, key, unit string) (uint64, error) {
	content, err := fs.ReadFile(root, "proc/"+name)
	if err != nil {
		return 0, err
	}
	return process.KeyedNumber(string(content), key, unit)
}
