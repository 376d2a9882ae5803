package guest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// A Quota limits a job's CPU time in each Period to that of CPUs.
type Quota struct {
	// Version is that of the cgroups, 1 or 2. Once version 1 was used, version 2 may be without the controller.
	Version int
	CPUs    float64
	Period  time.Duration
	// OnParent sets the limit on the cgroup above the job's, as Kubernetes does for a pod.
	OnParent bool
}

// NewCgroup makes a cgroup with the quota. It returns the start of a command line that runs a program in it. It is for
// programs that run inside a guest, with which the cgroup ends.
func (q Quota) NewCgroup() ([]string, error) {
	if !Inside() {
		return nil, errors.New("a CPU controller is set up only in a guest")
	}
	root, err := cpuHierarchy(q.Version)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(root, "quota")
	if err != nil {
		return nil, err
	}
	period := q.Period.Microseconds()
	quota := int64(q.CPUs * float64(period))
	if q.Version == 1 {
		err = errors.Join(set(dir, "cpu.cfs_period_us", period), set(dir, "cpu.cfs_quota_us", quota))
	} else {
		err = set(dir, "cpu.max", fmt.Sprint(quota, period))
	}
	if q.OnParent {
		dir = filepath.Join(dir, "job")
		err = errors.Join(err, os.Mkdir(dir, 0o755))
	}
	return []string{"sh", "-c", `echo 0 >"$0/cgroup.procs" && exec "$@"`, dir}, err
}

// cpuHierarchy gives the CPU controller to the cgroups of a version, and returns their root.
func cpuHierarchy(version int) (string, error) {
	const v1, v2 = "/run/cgroup-cpu", "/sys/fs/cgroup"
	if version == 2 {
		return v2, set(v2, "cgroup.subtree_control", "+cpu")
	}
	if _, err := os.Stat(filepath.Join(v1, "cpu.shares")); err == nil {
		return v1, nil
	}
	// Only one of the versions can have a controller.
	if err := errors.Join(set(v2, "cgroup.subtree_control", "-cpu"), os.MkdirAll(v1, 0o755)); err != nil {
		return "", err
	}
	return v1, os.NewSyscallError("mount", unix.Mount("cgroup", v1, "cgroup", 0, "cpu,cpuacct"))
}

func set(dir, name string, value any) error {
	return os.WriteFile(filepath.Join(dir, name), fmt.Append(nil, value), 0)
}
