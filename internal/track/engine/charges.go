package engine

import (
	"time"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/bpf"
	"github.com/brood/brood/internal/track/model"
)

// chargesOf says what the model can expect from the kernel's programs.
func chargesOf(kernel *bpf.Source) model.Charges {
	return model.Charges{Followed: kernel.Charges().Err == nil, Lag: 2 * bpf.StepBytes}
}

// watchMemory starts what a new job needs beside the events. pid is in the job's cgroup.
func (j *Job) watchMemory(pid int) {
	e := j.engine
	if e.model.Charges.Followed {
		j.job.FilesSince = j.startedAt.UnixNano()
		e.fail(e.kernel.NoteJobStart(j.startedAt, len(e.jobs) == 1))
		go j.keepSampling(repairPace)
		return
	}
	j.growth = newGrowthMeter(pid)
	go j.keepSampling(samplingPace)
	go func() {
		for j.sleep(growthEvery, nil) {
			j.growth.look()
		}
	}()
}

// sampling is nil for a job whose charges are followed.
func (j *Job) sampling() *Sampling {
	if j.growth == nil {
		return nil
	}
	s := &Sampling{Unread: j.sampled.unread, SharedGrowth: j.growth.look()}
	s.SharedKnown = j.sampled.any || s.SharedGrowth != nil && *s.SharedGrowth == 0
	if kernel := j.engine.kernel; kernel != nil {
		s.Refusal = kernel.Charges().Err
	}
	return s
}

// tendKernel does what the kernel's programs need after a batch of events.
func (e *Engine) tendKernel() error {
	if e.kernel == nil {
		return nil
	}
	if e.kernel.TakeSkippedExit() {
		// The process needs a moment more to show as ended in /proc.
		e.unsettled, e.reconciled = true, time.Now()
	}
	e.limitShared()
	return e.kernel.SweepIfDue(e.sink(), e.model.Members())
}

// sweep brings the sums up to date with changes that were too small for an event.
func (e *Engine) sweep() {
	if e.kernel != nil && e.failure == nil {
		e.fail(e.kernel.Sweep(e.sink()))
	}
}

// limitShared holds the jobs to the host's own count. Freeing a shared page that
// is in swap makes no charge, so nothing else would take it out of the sums.
func (e *Engine) limitShared() {
	var host unix.Sysinfo_t
	if !e.model.Charges.Followed || e.model.MostShared() == 0 || unix.Sysinfo(&host) != nil {
		return
	}
	// The kernel's count lags, and the model may be behind it.
	limit := (host.Sharedram+host.Totalswap-host.Freeswap)*uint64(host.Unit) + e.model.Charges.Lag
	if limit < e.model.MostShared() {
		e.model.LimitShared(limit)
	}
}
