package cgroup

import (
	"bytes"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/moby/sys/mountinfo"

	"github.com/brood/brood/internal/linux/process"
)

// cgroupDir is the directory of a memory cgroup.
type cgroupDir struct {
	root fs.FS
	v1   bool
	// top is the mount point above path.
	top, path string
}

// findCgroup returns the directory of a process's memory cgroup.
func findCgroup(root fs.FS, pid int) (cgroupDir, bool) {
	group, ok := memoryCgroup(root, pid)
	if !ok {
		return cgroupDir{}, false
	}
	top, dir, ok := group.locate(root)
	if !ok {
		return cgroupDir{}, false
	}
	_, err := fs.Stat(root, dir)
	return cgroupDir{root, group.v1, top, dir}, err == nil
}

// upward yields the cgroup and then those above it, as far as they are mounted.
func (d cgroupDir) upward(yield func(cgroupDir) bool) {
	for yield(d) && d.path != d.top {
		d.path = path.Dir(d.path)
	}
}

func (d cgroupDir) read(name string) (string, error) {
	data, err := fs.ReadFile(d.root, path.Join(d.path, name))
	return string(data), err
}

// figure reads a file that holds one number.
func (d cgroupDir) figure(name string) (uint64, error) {
	content, err := d.read(name)
	if err != nil {
		return 0, err
	}
	if content = strings.TrimSpace(content); content == "max" {
		return unlimited, nil
	}
	return strconv.ParseUint(content, 10, 64)
}

// statKey chooses a key of memory.stat by the version.
func (d cgroupDir) statKey(v1, v2 string) string {
	if d.v1 {
		return v1
	}
	return v2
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
	groups, _ := process.ParseCgroups(string(data)) // A malformed file names none.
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
