package cgroup

// TaskRefusals counts the processes and threads that pids.max has refused since [CountTaskRefusals].
type TaskRefusals struct {
	dir    directory
	before uint64
}

// CountTaskRefusals starts to count in the nearest cgroup of a process that has the pids controller. It returns nil if
// none can be read.
func CountTaskRefusals(pid int) *TaskRefusals {
	for _, dir := range controllerCgroups("/", pid, "pids") {
		if before, err := dir.taskRefusals(); err == nil {
			return &TaskRefusals{dir: dir, before: before}
		}
	}
	return nil
}

// Count returns those that are known so far. The receiver may be nil.
func (c *TaskRefusals) Count() int {
	if c == nil {
		return 0
	}
	now, _ := c.dir.taskRefusals() // The cgroup may have been removed.
	return int(now - min(c.before, now))
}

func (d directory) taskRefusals() (uint64, error) { return d.readField("pids.events", "max") }
