package tracker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/brood/brood/bpf"
	"github.com/brood/brood/internal/track/engine"
	"github.com/brood/brood/internal/track/model"
	"github.com/brood/brood/procfs"
)

var (
	// ErrUnavailable is wrapped by the errors that mean that BPF cannot be used here, because a privilege or a kernel
	// feature is missing. [Options.Poll] still works then.
	ErrUnavailable = errors.New("exact tracking is not available")

	// ErrClosed is returned by a Tracker that has been closed.
	ErrClosed = engine.ErrClosed
)

// Options configures a Tracker. The zero value tracks exactly, and keeps no command lines, which may hold secrets.
type Options struct {
	// Poll reads /proc ten times a second instead of using BPF. That misses
	// short-lived processes, brief peaks, most exit statuses, and processes that
	// are orphaned before they are seen. Its snapshots are never complete.
	Poll bool
	// FullArgv keeps the whole command line of each program that the tree starts.
	FullArgv bool
	// MaxProcesses bounds the processes that a snapshot lists, by leaving out the
	// least notable finished ones. Zero means 200,000.
	MaxProcesses int
}

// Tracker follows one tree. It is safe for concurrent use, and must be closed.
type Tracker struct {
	engine *engine.Engine
	job    *engine.Job
	exits  *exitQueue
}

// Start starts cmd, and tracks it and all its descendants. The caller waits for cmd as usual. If there is an error,
// cmd has not been started.
func Start(cmd *exec.Cmd, opts Options) (*Tracker, error) {
	// Go clones a throwaway child when it first needs a pidfd. Trigger that now, or the child would become the root.
	if self, err := os.FindProcess(os.Getpid()); err == nil {
		_ = self.Release()
	}
	return open(opts, func(e *engine.Engine, spec model.Spec) (*engine.Job, error) {
		return e.Launch(spec, func() (int, error) {
			if err := cmd.Start(); err != nil {
				return 0, err
			}
			return cmd.Process.Pid, nil
		})
	})
}

// Follow tracks a running process, its present descendants, and all that they
// start. If there is no such process, the error matches [procfs.ErrGone].
func Follow(pid int, opts Options) (*Tracker, error) {
	return open(opts, func(e *engine.Engine, spec model.Spec) (*engine.Job, error) {
		return e.Adopt(spec, procfs.Member{PID: pid})
	})
}

func open(opts Options, begin func(*engine.Engine, model.Spec) (*engine.Job, error)) (*Tracker, error) {
	t := &Tracker{exits: newExitQueue()}
	source := engine.BPF
	if opts.Poll {
		source = engine.Procfs
	}
	var err error
	t.engine, err = engine.Start(engine.Options{
		Source: source, Latency: 100 * time.Millisecond, OnExit: t.exits.push, Embedded: true,
	})
	if errors.Is(err, bpf.ErrNoPrivilege) || errors.Is(err, bpf.ErrNoBTF) || errors.Is(err, bpf.ErrOldKernel) {
		err = fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	if err != nil {
		return nil, err
	}
	t.job, err = begin(t.engine, model.Spec{FullArgv: opts.FullArgv, MaxProcesses: opts.MaxProcesses})
	if err != nil {
		_ = t.engine.Close() // The first error is the useful one.
		return nil, err
	}
	return t, nil
}

// Snapshot returns all that has happened up to the call, with the memory of the
// running processes read from /proc now.
func (t *Tracker) Snapshot() (*Snapshot, error) {
	s, err := t.job.Snapshot()
	if err != nil {
		return nil, err
	}
	return snapshotOf(s), nil
}

// Next waits for a process to end, and returns it. Each process is returned once, in the order of the exits, within
// about 100 ms. After the last process of the tree it returns [io.EOF].
//
// At most 65,536 exits wait to be fetched. If more were dropped, Next returns a [*DroppedError] once, and then
// continues. Both Close and the end of ctx unblock it.
func (t *Tracker) Next(ctx context.Context) (Process, error) {
	for {
		// Check this before the queue. If the tree is empty now, its last exit has been queued.
		finished := t.job.IsEmpty()
		if e, ok, err := t.exits.pop(); err != nil {
			return Process{}, err
		} else if ok {
			return t.exited(e), nil
		}
		if finished {
			return Process{}, io.EOF
		}
		select {
		case <-t.exits.ready:
		case <-t.job.Emptied():
		case <-t.engine.Failed():
			return Process{}, t.engine.Err()
		case <-t.engine.Closed():
			return Process{}, ErrClosed
		case <-ctx.Done():
			return Process{}, ctx.Err()
		}
	}
}

func (t *Tracker) exited(e exit) Process {
	p := processOf(&e.Process)
	if pace, known := t.engine.PaceAtExit(&e.Process, e.jobs); known && e.Timed {
		p.Waits = waitsOf(e.Time, pace)
	}
	return p
}

// Close stops the tracking. The processes keep running.
func (t *Tracker) Close() error { return t.engine.Close() }
