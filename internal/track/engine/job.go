package engine

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/bpf"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model"
	"github.com/brood/brood/procfs"
)

// Job is a handle on one job of an Engine.
type Job struct {
	engine             *Engine
	job                *model.Job
	startedAt          time.Time
	rootEnded, emptied chan struct{}
	closed             chan struct{}
	sampled            sampled
	share              bpf.Share
	// growth is nil if charges are followed.
	growth *growthMeter
	// hurry ends the pause before the first sample, and firstSample is closed after that sample.
	hurry, firstSample chan struct{}
	hurryOnce          sync.Once
}

// register takes the PID of a process in the job's cgroup.
func (e *Engine) register(job *model.Job, pid int) *Job {
	// The clock that stamps files, so that none made by the job seems older than it.
	var ts unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &ts)
	j := &Job{
		engine: e, job: job, startedAt: time.Unix(ts.Unix()),
		rootEnded: make(chan struct{}), emptied: make(chan struct{}), closed: make(chan struct{}),
		hurry: make(chan struct{}), firstSample: make(chan struct{}),
	}
	e.jobs[job] = j
	j.shareRing(pid)
	j.watchMemory(pid)
	return j
}

// Launch opens a job on the process that start creates, from before its first
// instruction. start returns the PID, and must create no other process first.
// Its error is returned as it is.
func (e *Engine) Launch(spec model.Spec, start func() (int, error)) (*Job, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	thread, err := process.CurrentThread()
	if err != nil {
		return nil, err
	}
	var j *Job
	err = e.do(func() error {
		if j, err = e.expect(spec, thread); err != nil {
			return err
		}
		pid, err := start()
		if err != nil {
			e.catchUp(0)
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
	return j, nil
}

// Expect opens a job on the next process that a thread of another process
// creates. It needs BPF and, without Options.Host, allows one at a time.
func (e *Engine) Expect(spec model.Spec, thread int) (j *Job, err error) {
	err = e.do(func() error {
		j, err = e.expect(spec, thread)
		return err
	})
	return j, err
}

func (e *Engine) expect(spec model.Spec, thread int) (*Job, error) {
	if e.failure != nil {
		return nil, e.failure
	}
	if !e.opts.Host {
		if err := e.source.Expect(thread); err != nil {
			return nil, err
		}
	}
	return e.register(e.model.Expect(e.followContainers(spec), thread, process.Now()), thread), nil
}

// Adopt opens a job on a running process and its descendants. If there is no
// such process, or root is bound to another, the error is procfs.ErrGone.
func (e *Engine) Adopt(spec model.Spec, root procfs.Member) (j *Job, err error) {
	err = e.do(func() error {
		if e.failure != nil {
			return e.failure
		}
		if _, known := e.model.Lookup(root.PID); !known && root.PID > 0 {
			if err := e.source.Census(e.sink(), root.PID); err != nil {
				return err
			}
		}
		p, known := e.model.Lookup(root.PID)
		if !known || root.StartTicks != nil && *root.StartTicks != process.IDOf(p.ID).StartTicks {
			return fmt.Errorf("adopt process %d: %w", root.PID, procfs.ErrGone)
		}
		j = e.register(e.model.Adopt(e.followContainers(spec), p.ID, process.Now()), root.PID)
		return nil
	})
	return j, err
}

// RootEnded is closed once the engine has seen the job's root end.
func (j *Job) RootEnded() <-chan struct{} { return j.rootEnded }

// Emptied is closed once no member runs, after OnExit has been told of the last.
func (j *Job) Emptied() <-chan struct{} { return j.emptied }

// IsEmpty reports whether [Job.Emptied] is closed.
func (j *Job) IsEmpty() bool { return isClosed(j.emptied) }

// doOpen is Engine.do for work that needs the job to be open.
func (j *Job) doOpen(work func()) error {
	return j.engine.do(func() error {
		if !j.job.Open() {
			return ErrClosed
		}
		work()
		return nil
	})
}

// Sync brings the job up to date. Under Procfs, a caller that collects the root
// calls it first, or the root's status is missed.
func (j *Job) Sync() error { return j.doOpen(func() {}) }

// Begun reports whether the job has a root yet.
func (j *Job) Begun() (begun bool, err error) {
	err = j.doOpen(func() { begun = j.job.Root() != event.ID{} })
	return begun, err
}

// Excuse keeps a member, and the members above it, from being leaks.
func (j *Job) Excuse(pid int) error { return j.doOpen(func() { j.job.Excuse(pid) }) }

// NoteGap makes the job incomplete, for the reason in this sentence.
func (j *Job) NoteGap(reason string) error { return j.doOpen(func() { j.job.NoteGap(reason) }) }

// Survivors returns the members that began in the job and still run, oldest
// first. It works after Close too, and then includes those born since.
func (j *Job) Survivors(keep []string) (survivors []model.Survivor, err error) {
	rename := j.readNames(keep)
	err = j.engine.do(func() error {
		rename()
		survivors = j.job.Survivors(keep)
		return nil
	})
	return survivors, err
}

// UnmatchedKeep returns the names that mean none of a closed job's survivors,
// by what the last call of [Job.Survivors] saw.
func (j *Job) UnmatchedKeep(keep []string) (unmatched []string, err error) {
	err = j.engine.do(func() error {
		unmatched = j.job.UnmatchedKeep(keep)
		return nil
	})
	return unmatched, err
}

// Settle waits until no member would be leaked, or until ctx ends, which is no error.
func (j *Job) Settle(ctx context.Context, keep []string) error {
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

// Snapshot returns the open job as it stands, with its members' memory read now.
func (j *Job) Snapshot() (*Snapshot, error) {
	j.hurryFirstSample()
	return j.snapshot(func() model.Snapshot { return j.job.Snapshot(process.Now()) })
}

// Brief is a Snapshot that lists only the most notable finished processes.
func (j *Job) Brief() (*Snapshot, error) {
	j.hurryFirstSample()
	return j.snapshot(func() model.Snapshot { return j.job.Brief(process.Now()) })
}

// Close ends the job and returns its last snapshot. Members that began in it
// and still run are leaked, unless keep names them or an ancestor.
func (j *Job) Close(keep []string) (*Snapshot, error) {
	rename := j.readNames(keep)
	return j.snapshot(func() model.Snapshot {
		rename()
		return j.close(keep)
	})
}

func (j *Job) close(keep []string) model.Snapshot {
	delete(j.engine.jobs, j.job)
	j.releaseRing()
	close(j.closed)
	defer j.engine.releaseDocker()
	return j.job.Close(process.Now(), keep)
}
