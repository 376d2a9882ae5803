// Package cgroup reads the limits that apply to a process, and how much of them is in use, from
// cgroups of version 1 or 2. Where a process has no readable memory cgroup, the host's figures are used.
//
// The unexported functions take the root of the file system, so that tests can pass a directory.
package cgroup

import (
	"bytes"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/moby/sys/mountinfo"

	"github.com/brood/brood/internal/linux/host"
	"github.com/brood/brood/internal/linux/process"
)

type directory struct {
	v1               bool
	mountPoint, path string
}

// withAncestors returns the cgroup and then its ancestors, up to the mount point.
func (d directory) withAncestors() []directory {
	dirs := []directory{d}
	for d.path != d.mountPoint {
		d.path = path.Dir(d.path)
		dirs = append(dirs, d)
	}
	return dirs
}

func (d directory) read(name string) (string, error) {
	data, err := process.ReadFile(path.Join(d.path, name))
	return string(data), err
}

// readNumber reads a file that holds one number, or "max" for no limit.
func (d directory) readNumber(name string) (uint64, error) {
	content, err := d.read(name)
	if err != nil {
		return 0, err
	}
	content = strings.TrimSpace(content)
	if content == "max" {
		return unlimited, nil
	}
	return strconv.ParseUint(content, 10, 64)
}

// readField reads one value from a file of "key value" lines.
func (d directory) readField(name, key string) (uint64, error) {
	content, err := d.read(name)
	if err != nil {
		return 0, err
	}
	return process.KeyedNumber(content, key, "")
}

// byVersion chooses between the names that a file or a key has in the two versions.
func (d directory) byVersion(v1, v2 string) string {
	if d.v1 {
		return v1
	}
	return v2
}

func memoryCgroups(root string, pid int) []directory { return controllerCgroups(root, pid, "memory") }

// controllerCgroups returns a process's cgroup for one controller and then its ancestors, or nil if it cannot be found.
// If several mounts contain the cgroup, it uses the one that shows the most ancestors.
func controllerCgroups(root string, pid int, controller string) []directory {
	var group process.Cgroup
	for _, g := range cgroupsOf(root, strconv.Itoa(pid)) {
		// Version 1 wins, since a controller that is bound there is not available in version 2.
		if hasController(g.Controllers, controller) || g.Controllers == "" && group.Path == "" {
			group = g
		}
	}
	table, err := os.ReadFile(path.Join(root, "proc/self/mountinfo"))
	mounts, parseErr := mountinfo.GetMountsFromReader(bytes.NewReader(table), nil)
	if group.Path == "" || err != nil || parseErr != nil {
		return nil
	}
	dir := directory{v1: group.Controllers != ""}
	longest := -1
	covered := map[string]bool{} // A later mount hides an earlier one at the same place.
	for _, mount := range slices.Backward(mounts) {
		relative, ok := pathInMount(group, controller, mount)
		if ok && !covered[mount.Mountpoint] && len(relative) > longest {
			longest = len(relative)
			dir.mountPoint = path.Join(root, mount.Mountpoint)
			dir.path = path.Join(dir.mountPoint, relative)
		}
		covered[mount.Mountpoint] = true
	}
	if _, err := os.Stat(dir.path); longest < 0 || err != nil {
		return nil
	}
	return dir.withAncestors()
}

// pathInMount returns the path of a cgroup relative to a mount point, if that mount contains it.
func pathInMount(group process.Cgroup, controller string, mount *mountinfo.Info) (string, bool) {
	sameHierarchy := mount.FSType == "cgroup2"
	if group.Controllers != "" {
		sameHierarchy = mount.FSType == "cgroup" && hasController(mount.VFSOptions, controller)
	}
	relative, ok := strings.CutPrefix(group.Path+"/", strings.TrimSuffix(mount.Root, "/")+"/")
	return relative, sameHierarchy && ok && !slices.Contains(strings.Split(relative, "/"), "..")
}

// cgroupsOf returns nil if the process's cgroup file is missing or malformed. The pid may be "self".
func cgroupsOf(root, pid string) []process.Cgroup {
	data, _ := os.ReadFile(path.Join(root, "proc", pid, "cgroup"))
	groups, _ := process.ParseCgroups(string(data))
	return groups
}

func hasController(list, name string) bool { return slices.Contains(strings.Split(list, ","), name) }

func hostProc(root string) host.Proc { return host.Proc(path.Join(root, "proc")) }
