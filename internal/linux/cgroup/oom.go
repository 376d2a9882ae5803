package cgroup

import (
	"io/fs"
	"os"

	"github.com/brood/brood/internal/linux/process"
)

// OOMCounter counts the OOM killer's victims from a moment on.
type OOMCounter struct {
	// OfHost says that it counts them on the whole host, and not in one cgroup.
	OfHost bool
	read   func() (uint64, error)
	before uint64
}

// CountOOMKills starts to count in the memory cgroup of a process, or else on the
// host. It returns nil if neither can be read.
func CountOOMKills(pid int) *OOMCounter { return countOOMKills(os.DirFS("/"), pid) }

func countOOMKills(root fs.FS, pid int) *OOMCounter {
	if own, ok := findCgroup(root, pid); ok {
		for dir := range own.upward {
			if before, err := dir.oomKills(); err == nil {
				return &OOMCounter{read: dir.oomKills, before: before}
			}
		}
	}
	read := func() (uint64, error) { return hostFigure(root, "vmstat", "oom_kill", "") }
	if before, err := read(); err == nil {
		return &OOMCounter{OfHost: true, read: read, before: before}
	}
	return nil
}

// Kills returns how many there have been since the start.
func (c *OOMCounter) Kills() (uint64, error) {
	now, err := c.read()
	return now - min(c.before, now), err
}

func (d cgroupDir) oomKills() (uint64, error) {
	events, err := d.read(d.statKey("memory.oom_control", "memory.events"))
	if err != nil {
		return 0, err
	}
	return process.KeyedNumber(events, "oom_kill", "")
}

// KillsWholeCgroup reports whether the OOM killer, having chosen a neighbour of a process, kills that process too.
func KillsWholeCgroup(pid int) bool {
	if own, ok := findCgroup(os.DirFS("/"), pid); ok && !own.v1 {
		for dir := range own.upward {
			if whole, _ := dir.figure("memory.oom.group"); whole == 1 {
				return true
			}
		}
	}
	return false
}
