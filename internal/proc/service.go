package proc

import (
	"errors"
	"io/fs"
	"strings"
)

// Service returns the cgroup of the systemd service that the process runs in,
// or "" if its unit is of another kind or there is none.
func (d Dir) Service() (string, error) {
	content, err := d.Read("cgroup")
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil // a kernel without cgroups
	}
	if err != nil {
		return "", err
	}
	service, err := parseService(string(content))
	return service, d.explain("cgroup", err)
}

func parseService(content string) (service string, err error) {
	for line := range strings.Lines(content) {
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), ":", 3)
		if len(fields) != 3 || !strings.HasPrefix(fields[2], "/") {
			return "", errors.New("a line names no cgroup")
		}
		if service == "" && (fields[1] == "" || fields[1] == "name=systemd") {
			service = innermostService(fields[2])
		}
	}
	return service, nil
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
