package engine

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/bpf"
	"github.com/brood/brood/internal/linux/cgroup"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/track/daemon"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model"
	"github.com/brood/brood/procfs"
)

// Job is a handle on one job of an Engine.
type Job struct {
	engine    *Engine
	job       *model.Job
	startedAt time.Time
	share     bpf.Share
	rootEnded chan struct{}
	emptied   chan struct{}
	closed    chan struct{}
	// batches is signalled after each batch of events.
	batches      chan struct{}
	sampler      sampler
	supply       supplyReader
	daemons      *daemon.Watch // nil if they are not looked for
	seesRefusals bool
	refusedTasks *cgroup.TaskRefusals // nil unless refusals are not seen, and the cgroup counts them
}

// register creates the handle for a job that the model has just opened. pid is its root, or the thread that is
// about to create the root.
func (e *Engine) register(job *model.Job, pid int, daemons *daemon.Watch) *Job {
	// File timestamps come from the coarse clock. By a finer one, a file that the job creates could seem older.
	now := process.ReadClock(unix.CLOCK_REALTIME_COARSE)
	j := &Job{
		engine: e, job: job, startedAt: time.Unix(0, now.Nanoseconds()),
		rootEnded: make(chan struct{}), emptied: make(chan struct{}), closed: make(chan struct{}),
		batches: make(chan struct{}, 1),
	}
	e.countStrayPages() // Those from before now are not this job's.
	if len(e.jobs) == 0 {
		e.cpu.lastAt = process.Now()
	}
	e.cpu.newestJobAt = e.cpu.lastAt
	e.jobs[job] = j
	j.startSupply(pid)
	job.SetAncestors(process.AncestorPIDs(pid))
	j.shareRing(pid)
	j.watchRefusals(pid)
	j.startSampling()
	j.watchDaemons(daemons)
	return j
}

// Launch calls start, and opens a job whose root is the process that start creates. That is tracked from before its
// first instruction. start returns the PID, and must create no other process first. If it fails, Launch returns its
// error.
func (e *Engine) Launch(spec model.Spec, start func() (int, error)) (*Job, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	thread, err := process.CurrentThread()
	if err != nil {
		return nil, err
	}
	var j *Job
	daemons := e.readDaemons(spec, thread)
	err = e.withLock(func() error {
		j, err = e.expect(spec, thread, daemons)
		if err != nil {
			return err
		}
		pid, err := start()
		if err != nil {
			e.readEvents(0)
			j.close(nil)
			return errors.Join(err, e.source.Expect(0))
		}
		if p, ok := e.source.(*poller); ok {
			e.fail(p.launched(e.sink(), thread, pid))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	j.sampleIfUrgent()
	return j, nil
}

// Expect opens a job whose root is the next process that a thread of another process creates. It needs BPF. Without
// [Options.Host], only one job at a time can be waiting for its root.
func (e *Engine) Expect(spec model.Spec, thread int) (j *Job, err error) {
	daemons := e.readDaemons(spec, thread)
	err = e.withLock(func() error {
		j, err = e.expect(spec, thread, daemons)
		return err
	})
	return j, err
}

func (e *Engine) expect(spec model.Spec, thread int, daemons *daemon.Watch) (*Job, error) {
	if e.failure != nil {
		return nil, e.failure
	}
	if !e.opts.Host {
		if err := e.source.Expect(thread); err != nil {
			return nil, err
		}
	}
	return e.register(e.model.Expect(e.watchDocker(spec), thread, e.now), thread, daemons), nil
}

// Adopt opens a job on a running process and its descendants. If there is no such process, or it does not have root's
// start time, the error is procfs.ErrGone.
func (e *Engine) Adopt(spec model.Spec, root procfs.Member) (j *Job, err error) {
	daemons := e.readDaemons(spec, root.PID)
	err = e.withLock(func() error {
		if e.failure != nil {
			return e.failure
		}
		if _, known := e.model.Lookup(root.PID); !known && root.PID > 0 {
			if err := e.source.Scan(e.sink(), root.PID); err != nil {
				return err
			}
		}
		p, known := e.model.Lookup(root.PID)
		if !known || root.StartTicks != nil && *root.StartTicks != process.IDFromEvent(p.ID).StartTicks {
			return fmt.Errorf("adopt process %d: %w", root.PID, procfs.ErrGone)
		}
		if err := e.readCPUOfTree(p.ID); err != nil {
			return err
		}
		job := e.model.Adopt(e.watchDocker(spec), p.ID, e.now)
		if job == nil {
			return fmt.Errorf("adopt process %d: %w", root.PID, procfs.ErrGone)
		}
		j = e.register(job, root.PID, daemons)
		return nil
	})
	if err != nil {
		return nil, err
	}
	j.sampleIfUrgent()
	return j, j.whileOpen(j.job.RestartRange)
}

// RootEnded returns a channel that is closed once the job's root has ended.
func (j *Job) RootEnded() <-chan struct{} { return j.rootEnded }

// Emptied returns a channel that is closed once no member runs, after OnExit has been called for the last one.
func (j *Job) Emptied() <-chan struct{} { return j.emptied }

// IsEmpty reports whether [Job.Emptied] is closed.
func (j *Job) IsEmpty() bool { return isClosed(j.emptied) }

// whileOpen is [Engine.withLock] for work that needs an open job. For a closed one it returns ErrClosed.
func (j *Job) whileOpen(work func()) error {
	return j.engine.withLock(func() error {
		if !j.job.Open() {
			return ErrClosed
		}
		work()
		return nil
	})
}

// Sync brings the job up to date. Under Procfs it must be called before the root is reaped, or the root's exit status
// is missed.
func (j *Job) Sync() error { return j.whileOpen(func() {}) }

// HasRoot reports whether the job has a root yet.
func (j *Job) HasRoot() (begun bool, err error) {
	err = j.whileOpen(func() { begun = j.job.Root() != event.ID{} })
	return begun, err
}

// Excuse keeps a member and its ancestors from being reported as leaks.
func (j *Job) Excuse(pid int) error { return j.whileOpen(func() { j.job.Excuse(pid) }) }

// NoteGap makes the job incomplete. reason is a sentence for the report.
func (j *Job) NoteGap(reason string) error { return j.whileOpen(func() { j.job.RecordGap(reason) }) }

// Survivors returns the members that began in the job and still run, oldest first. It also works after Close, and
// then includes those that were born since.
func (j *Job) Survivors(keep []string) ([]model.Survivor, error) {
	applyNames := j.readNames(keep)
	return query(j.engine, func() []model.Survivor {
		applyNames()
		return j.job.Survivors(keep)
	})
}

// UnmatchedKeep returns the names in keep that match none of a closed job's survivors. It uses the process names
// that the last call of [Job.Survivors] has read.
func (j *Job) UnmatchedKeep(keep []string) ([]string, error) {
	return query(j.engine, func() []string { return j.job.UnmatchedKeep(keep) })
}

// AwaitNoLeaks waits until no member would be a leak if the job were closed. It also returns nil when ctx ends.
func (j *Job) AwaitNoLeaks(ctx context.Context, keep []string) error {
	for pause := time.Millisecond; ; pause = min(2*pause, 32*time.Millisecond) {
		survivors, err := j.Survivors(keep)
		if err != nil || !slices.ContainsFunc(survivors, func(s model.Survivor) bool { return !s.Kept }) {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
		}
	}
}

// Snapshot returns the current state of the open job, with its members' memory read from /proc.
func (j *Job) Snapshot() (*Snapshot, error) {
	return j.snapshot(func() model.Snapshot { return j.job.Snapshot(j.engine.now) })
}

// BriefSnapshot is a Snapshot that lists only the most notable finished processes.
func (j *Job) BriefSnapshot() (*Snapshot, error) {
	return j.snapshot(func() model.Snapshot { return j.job.Brief(j.engine.now) })
}

// Close ends the tracking of the job, and returns its last snapshot. Members that began in it and still run are
// leaks, unless keep names them or one of their ancestors.
func (j *Job) Close(keep []string) (*Snapshot, error) {
	j.sampleIfUrgent()
	j.awaitContainers()
	j.awaitFinalTimes()
	applyNames := j.readNames(keep)
	return j.snapshot(func() model.Snapshot {
		applyNames()
		return j.close(keep)
	})
}

func (j *Job) close(keep []string) model.Snapshot {
	delete(j.engine.jobs, j.job)
	if j.engine.kernel != nil {
		j.engine.kernel.EndJob(j.share)
		j.engine.ignoreRefusalsIfIdle()
	}
	close(j.closed)
	return j.job.Close(j.engine.now, keep)
}
