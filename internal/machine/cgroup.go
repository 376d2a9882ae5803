package machine

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/moby/sys/mountinfo"

	"github.com/brood/brood/internal/proc"
)

// unlimited and above is no limit. Version 1 says so with the largest signed
// number, rounded down to a page.
const unlimited = 1 << 62

// MemoryLimit returns the lowest memory limit, in bytes, on the cgroup of a
// process or one above it. It is nil if there is none or it cannot be read.
// With cgroup v2, limits above what a container mounts are out of sight.
func MemoryLimit(pid int) *uint64 {
	return memoryLimit(os.DirFS("/"), pid)
}

func memoryLimit(root fs.FS, pid int) *uint64 {
	group, ok := memoryCgroup(root, pid)
	if !ok {
		return nil
	}
	top, dir, ok := group.locate(root)
	if !ok {
		return nil
	}
	if _, err := fs.Stat(root, dir); err != nil {
		return nil
	}
	lowest, file := uint64(unlimited), "memory.max"
	if group.v1 {
		lowest, file = inheritedLimit(root, dir), "memory.limit_in_bytes"
	}
	for ; ; dir = path.Dir(dir) {
		limit, err := readLimit(root, path.Join(dir, file))
		if err != nil {
			return nil // it may be the lowest
		}
		lowest = min(lowest, limit)
		if dir == top {
			break
		}
	}
	if lowest >= unlimited {
		return nil
	}
	return &lowest
}

// cgroup is a place in the hierarchy that has the memory controller.
type cgroup struct {
	v1   bool
	path string // from the root of our cgroup namespace; it may begin with "/.."
}

// memoryCgroup prefers version 1: a controller bound there is not in version 2.
func memoryCgroup(root fs.FS, pid int) (group cgroup, found bool) {
	data, err := fs.ReadFile(root, "proc/"+strconv.Itoa(pid)+"/cgroup")
	if err != nil {
		return cgroup{}, false
	}
	groups, _ := proc.ParseCgroups(string(data)) // A malformed file names none.
	for _, g := range groups {
		switch {
		case listsMemory(g.Controllers):
			return cgroup{v1: true, path: g.Path}, true
		case g.Controllers == "":
			group, found = cgroup{path: g.Path}, true
		}
	}
	return group, found
}

// locate finds the cgroup's directory, and the mount point above it, in the
// mount that shows the most of its ancestors.
func (c cgroup) locate(root fs.FS) (top, dir string, found bool) {
	table, err := fs.ReadFile(root, "proc/self/mountinfo")
	if err != nil {
		return "", "", false
	}
	mounts, err := mountinfo.GetMountsFromReader(bytes.NewReader(table), nil)
	if err != nil {
		return "", "", false
	}
	longest := -1
	covered := map[string]bool{}
	for _, mount := range slices.Backward(mounts) {
		if covered[mount.Mountpoint] {
			continue
		}
		covered[mount.Mountpoint] = true
		if below, ok := c.below(mount); ok && len(below) > longest {
			longest = len(below)
			top = path.Join(".", mount.Mountpoint)
			dir = path.Join(top, below)
		}
	}
	return top, dir, longest >= 0
}

// below returns the way from a mount's root down to the cgroup, if there is one.
func (c cgroup) below(mount *mountinfo.Info) (string, bool) {
	if c.v1 && (mount.FSType != "cgroup" || !listsMemory(mount.VFSOptions)) || !c.v1 && mount.FSType != "cgroup2" {
		return "", false
	}
	way, ok := strings.CutPrefix(c.path+"/", strings.TrimSuffix(mount.Root, "/")+"/")
	return way, ok && !slices.Contains(strings.Split(way, "/"), "..")
}

func listsMemory(list string) bool { return slices.Contains(strings.Split(list, ","), "memory") }

// readLimit takes an absent file for no limit: the root cgroup has none, and
// neither has one whose parent keeps the controller to itself.
func readLimit(root fs.FS, name string) (uint64, error) {
	data, err := fs.ReadFile(root, name)
	value := strings.TrimSpace(string(data))
	if errors.Is(err, fs.ErrNotExist) || value == "max" {
		return unlimited, nil
	}
	if err != nil {
		return 0, err
	}
	return strconv.ParseUint(value, 10, 64)
}

// inheritedLimit is version 1's own account of the ancestors' limits, which
// includes those that a container does not mount.
func inheritedLimit(root fs.FS, dir string) uint64 {
	stat, _ := fs.ReadFile(root, path.Join(dir, "memory.stat")) // without it, the visible ones remain
	for line := range strings.Lines(string(stat)) {
		if value, ok := strings.CutPrefix(line, "hierarchical_memory_limit "); ok {
			if limit, err := strconv.ParseUint(strings.TrimSpace(value), 10, 64); err == nil {
				return limit
			}
		}
	}
	return unlimited
}
