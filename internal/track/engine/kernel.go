package engine

import (
	"time"

	"github.com/brood/brood/bpf"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/track/model"
)

// openKernel loads the BPF programs.
func (e *Engine) openKernel() (*bpf.Source, error) {
	return bpf.Open(bpf.Options{
		Host: e.opts.Host, NamespacesBelowProc: uint32(e.self.Depth),
		Docker: e.opts.Containers, Connects: e.opts.DockerConnects,
		RingBytes: e.opts.RingBytes, MaxLive: e.opts.MaxLive, MaxFiles: e.opts.MaxFiles,
		WithoutCharges: e.opts.WithoutCharges, WithoutFiles: e.opts.WithoutFiles,
	})
}

// shareRing gives a new job its own share of the kernel's ring, so that a flood of its events harms no other job.
// If the job has no member yet, thread is about to create its root.
func (j *Job) shareRing(thread int) {
	e := j.engine
	if e.kernel == nil {
		return
	}
	var pids []int
	for _, id := range j.job.LiveIDs() {
		pids = append(pids, id.PID)
	}
	var err error
	j.share, err = e.kernel.BeginJob(pids, thread)
	if err != nil {
		e.opts.Log.Warn().Err(err).Msg("the job has no share of the kernel's ring of its own")
	}
}

// maintainKernel does the periodic work of the BPF source. It runs after each batch of events.
func (e *Engine) maintainKernel() error {
	if e.kernel == nil {
		return nil
	}
	e.maintainDocker()
	if e.kernel.TakeSkippedExit() {
		e.needsReconcile = true
		e.lastReconcile = time.Now() // This delays it, since /proc needs a moment to show that the process has ended.
	}
	oldest, anyOpen := e.model.OldestJobStart()
	if !anyOpen {
		oldest = process.Now()
	} else if process.Now()-e.strays.at >= strayCountEvery {
		e.countStrayPages()
	}
	if err := e.kernel.KeepFilesSince(oldest); err != nil {
		return err
	}
	return e.kernel.SweepIfDue(e.sink(), e.model.LiveMemberCount())
}

// catchUp ends the job's processes that have gone without an event, and brings the model up to date with changes of
// memory that were too small for one.
func (e *Engine) catchUp(job *model.Job) {
	e.verify(job)
	if e.kernel != nil && e.failure == nil {
		e.fail(e.kernel.Sweep(e.sink()))
		e.countStrayPages()
	}
}
