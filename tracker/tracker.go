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
	// ErrUnavailable is matched by the errors that mean that BPF cannot be used
	// here, for want of privilege or of a kernel feature. [Options.Poll] can.
	ErrUnavailable = errors.New("exact tracking is not available")

	// ErrClosed is returned by a Tracker that has been closed.
	ErrClosed = engine.ErrClosed
)

// Options configures a Tracker. The zero value is exact and keeps no secrets.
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

// Start starts cmd and tracks it with all that descends from it. The caller
// waits for cmd as usual. If there is an error, cmd has not been started.
func Start(cmd *exec.Cmd, opts Options) (*Tracker, error) {
	// Go clones a throwaway child when it first needs a pidfd. That is best done now.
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
	t.engine, err = engine.Start(engine.Options{Source: source, Latency: 100 * time.Millisecond, OnExit: t.exits.push})
	if errors.Is(err, bpf.ErrNoPrivilege) || errors.Is(err, bpf.ErrNoBTF) || errors.Is(err, bpf.ErrOldKernel) {
		err = fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	if err != nil {
		return nil, err
	}
	if t.job, err = begin(t.engine, model.Spec{FullArgv: opts.FullArgv, MaxProcesses: opts.MaxProcesses}); err != nil {
		_ = t.engine.Close() // the first error is the one to act on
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

// Next waits for a process to end, and returns it. Processes come in the order
// of their ends, each once, within about 100 ms. After the last of the tree it
// returns [io.EOF].
//
// At most 65,536 exits wait to be fetched. If more were dropped, Next returns a
// [*DroppedError] once, and then goes on. Close and ctx both unblock it.
func (t *Tracker) Next(ctx context.Context) (Process, error) {
	for {
		// Looked at first, so that the last exit is in the queue by then.
		finished := t.job.IsEmpty()
		if p, ok, err := t.exits.pop(); ok {
			return p, err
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

// Close stops the tracking, and leaves the processes alone.
func (t *Tracker) Close() error { return t.engine.Close() }
