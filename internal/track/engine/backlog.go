package engine

import (
	"strconv"

	"github.com/brood/brood/internal/linux/process"
)

// shareRing tells the kernel of a new job, so that a flood of its events is held
// against it alone. If it has no member yet, thread is about to create its root.
func (j *Job) shareRing(thread int) {
	e := j.engine
	if e.kernel == nil {
		return
	}
	var pids []int
	for _, id := range j.job.LiveIDs() {
		pids = append(pids, id.PID)
	}
	if len(pids) == 0 && e.opts.Host {
		pids = append(pids, processOf(thread))
	}
	var err error
	if j.share, err = e.kernel.BeginJob(pids); err != nil {
		e.opts.Log.Warn().Err(err).Msg("the job has no share of the kernel's ring of its own")
	}
}

func (j *Job) releaseRing() {
	if j.engine.kernel != nil {
		j.engine.kernel.EndJob(j.share)
	}
}

// processOf takes a thread whose status cannot be read to be its process's first.
func processOf(thread int) int {
	status, _ := process.ReadFile("/proc/" + strconv.Itoa(thread) + "/status")
	pid, err := process.KeyedNumber(string(status), "Tgid:", "")
	if err != nil {
		return thread
	}
	return int(pid)
}
