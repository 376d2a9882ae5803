package process

import (
	"errors"
	"io/fs"
	"strings"
)

// Cgroup is a process's place in one hierarchy.
type Cgroup struct {
	// Controllers is a comma-separated list. It is empty for the hierarchy of version 2.
	Controllers string
	// Path starts at the root of the reader's cgroup namespace, so it may begin with "/..".
	Path string
}

// ParseCgroups parses the content of /proc/PID/cgroup.
func ParseCgroups(content string) ([]Cgroup, error) {
	var groups []Cgroup
	for line := range strings.Lines(content) {
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), ":", 3)
		if len(fields) != 3 || !strings.HasPrefix(fields[2], "/") {
			return nil, errors.New("a line names no cgroup")
		}
		groups = append(groups, Cgroup{Controllers: fields[1], Path: fields[2]})
	}
	return groups, nil
}

// Cgroups returns the process's cgroups. On a kernel without cgroups it returns nil and no error.
func (d Dir) Cgroups() ([]Cgroup, error) {
	content, err := d.Read("cgroup")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	groups, err := ParseCgroups(string(content))
	return groups, d.wrapError("cgroup", err)
}

// Service returns the cgroup of the systemd service that the process runs in,
// or "" if it runs in a scope or in no unit.
func (d Dir) Service() (string, error) {
	groups, err := d.Cgroups()
	return serviceIn(groups), err
}

func serviceIn(groups []Cgroup) (service string) {
	for _, group := range groups {
		if service == "" && (group.Controllers == "" || group.Controllers == "name=systemd") {
			service = innermostService(group.Path)
		}
	}
	return service
}

func innermostService(cgroup string) string {
	for cgroup != "" && !strings.HasSuffix(cgroup, ".scope") {
		if strings.HasSuffix(cgroup, ".service") {
			return cgroup
		}
		cgroup = cgroup[:strings.LastIndexByte(cgroup, '/')]
	}
	return ""
}
