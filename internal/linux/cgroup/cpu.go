package cgroup

import (
	"os"
	"path"
	"strconv"
	"strings"
	"time"
)

// CPU is a process's place in the hierarchy of the CPU controller. The zero value has no quota.
type CPU struct {
	// dirs has the cgroup and then its ancestors, and limited those of them that have a quota.
	dirs, limited []directory
	// top is the highest cgroup that is mounted here, unless that is the root.
	top *directory
	// Quota is the lowest of their quotas, in CPUs, or 0 if there is none.
	Quota float64
}

// FindCPU returns the CPU cgroup of a process. It has no quota if it cannot be found.
func FindCPU(pid int) *CPU { return findCPU("/", pid) }

func findCPU(root string, pid int) *CPU {
	c := &CPU{dirs: controllerCgroups(root, pid, "cpu")}
	if n := len(c.dirs); n > 0 && !c.dirs[n-1].isRoot() {
		c.top = &c.dirs[n-1]
	}
	c.ReadQuota()
	return c
}

// isRoot goes by a file that only the root has in version 1, and one that only the others have in version 2.
func (d directory) isRoot() bool {
	_, err := os.Stat(path.Join(d.path, d.byVersion("release_agent", "cgroup.events")))
	return d.v1 == (err == nil)
}

// ReadQuota brings Quota up to date.
func (c *CPU) ReadQuota() {
	c.Quota, c.limited = 0, nil
	for _, dir := range c.dirs {
		if quota := dir.cpuQuota(); quota > 0 {
			c.limited = append(c.limited, dir)
			if c.Quota == 0 || quota < c.Quota {
				c.Quota = quota
			}
		}
	}
}

// cpuQuota returns 0 if the cgroup sets none. Version 1 writes -1 for that, and version 2 "max".
func (d directory) cpuQuota() float64 {
	content, _ := d.read(d.byVersion("cpu.cfs_quota_us", "cpu.max")) // A cgroup without the controller has no file.
	quotaText, periodText, _ := strings.Cut(strings.TrimSpace(content), " ")
	quota, err := strconv.ParseUint(quotaText, 10, 64)
	if err != nil {
		return 0
	}
	if d.v1 {
		periodText, _ = d.read("cpu.cfs_period_us")
	}
	period, err := strconv.ParseUint(strings.TrimSpace(periodText), 10, 64)
	if err != nil || period == 0 {
		return 0
	}
	return float64(quota) / float64(period)
}

// Throttled returns how long quotas have kept the cgroup off each CPU, added up. Only its changes are meaningful, and
// only while Quota stays the same.
func (c *CPU) Throttled() (total time.Duration) {
	for _, dir := range c.limited {
		total += dir.throttled("cpu.stat")
	}
	// A container does not see the quotas above it. From Linux 6.6, its own cgroup shows their effect.
	if len(c.limited) == 0 && c.top != nil {
		return c.top.throttled("cpu.stat.local")
	}
	return total
}

func (d directory) throttled(file string) time.Duration {
	count, _ := d.readField(file, d.byVersion("throttled_time", "throttled_usec")) // A failure gives no sign of it.
	if d.v1 {
		return time.Duration(count)
	}
	return time.Duration(count) * time.Microsecond
}
