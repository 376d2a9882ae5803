package cgroup

// OOMCounter counts the processes that the OOM killer has killed since [CountOOMKills].
type OOMCounter struct {
	// HostWide is true if the count is for the whole host, and not for one cgroup.
	HostWide bool
	read     func() (uint64, error)
	before   uint64
}

// CountOOMKills starts to count in the memory cgroup of a process, or else on the
// host. It returns nil if neither can be read.
func CountOOMKills(pid int) *OOMCounter {
	for _, dir := range memoryCgroups("/", pid) {
		if before, err := dir.oomKills(); err == nil {
			return &OOMCounter{read: dir.oomKills, before: before}
		}
	}
	read := func() (uint64, error) { return hostProc("/").VMStat("oom_kill") }
	if before, err := read(); err == nil {
		return &OOMCounter{HostWide: true, read: read, before: before}
	}
	return nil
}

// Kills returns the count so far.
func (c *OOMCounter) Kills() (uint64, error) {
	now, err := c.read()
	return now - min(c.before, now), err
}

func (d directory) oomKills() (uint64, error) {
	return d.readField(d.byVersion("memory.oom_control", "memory.events"), "oom_kill")
}

// OOMKillsGroup reports whether memory.oom.group is set on a process's cgroup or an
// ancestor. The OOM killer then kills all processes in that cgroup together.
func OOMKillsGroup(pid int) bool {
	for _, dir := range memoryCgroups("/", pid) {
		if enabled, _ := dir.readNumber("memory.oom.group"); enabled == 1 && !dir.v1 {
			return true
		}
	}
	return false
}
