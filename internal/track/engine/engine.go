// Package engine runs a source of events, BPF or polling, into the model,
// reconciles the model with /proc, and hands out snapshots.
//
// All methods are safe for concurrent use, and each sees all that the source
// had to tell when it was called.
package engine

import (
	"cmp"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/brood/brood/bpf"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model"
)

// Source names a way to learn of processes.
type Source string

// The sources, as reports name them.
const (
	BPF    Source = "bpf"
	Procfs Source = "procfs"
)

// ErrClosed is returned once the engine, or the job, has been closed.
var ErrClosed = errors.New("tracking has ended")

// Options configures an Engine. The zero value follows chosen trees with BPF.
type Options struct {
	Source Source
	// Host follows every process in the PID namespace. It needs BPF.
	Host bool
	// Containers lets jobs follow their containers without Host, by turning that on where it helps.
	Containers bool
	// DockerConnects tells the other jobs when a member connects to Docker, where the kernel allows it.
	DockerConnects bool
	// Subreaper lets the Procfs source keep orphans in the job, by making the
	// calling process inherit and collect them. It allows one job only.
	Subreaper bool
	// Latency is how long events may wait when nobody asks. For Procfs it is the
	// time between polls.
	Latency time.Duration
	// RingBytes, MaxLive and WithoutCharges are as in bpf.Options.
	RingBytes, MaxLive uint32
	WithoutCharges     bool
	// OnExit is told of every end. It must be quick, and not call the engine.
	OnExit func(model.Process, []model.Membership)
	Log    zerolog.Logger
}

// source is bpf.Source, or its imitation by polling.
type source interface {
	Collect(sink event.Sink, wait time.Duration) error
	Wake() error
	Expect(thread int) error
	Census(sink event.Sink, root int) error
	Close() error
}

// Engine owns a model and the source that feeds it.
type Engine struct {
	opts Options
	self process.Self

	// Whoever holds the turn may use the fields below. A channel serves in
	// order, so that the pump cannot starve callers.
	turn    chan struct{}
	waiting atomic.Int32
	pumping sync.WaitGroup

	source     source
	kernel     *bpf.Source // the source, unless that is Procfs
	noTraffic  error       // why jobs cannot follow their containers without Host
	model      *model.Model
	jobs       map[*model.Job]*Job
	levels     map[*level]bool
	lost       [event.Causes]uint64
	unsettled  bool // events were lost since the last reconciliation
	reconciled time.Time
	failure    error
	failed     chan struct{}
	closed     chan struct{}
}

// Start opens the source. With Options.Host it then adopts all that runs.
func Start(opts Options) (*Engine, error) {
	opts.Source = cmp.Or(opts.Source, BPF)
	self, err := process.FindSelf()
	if err != nil {
		return nil, err
	}
	e := &Engine{
		opts: opts, self: self, model: model.New(), jobs: map[*model.Job]*Job{}, levels: map[*level]bool{},
		turn: make(chan struct{}, 1), failed: make(chan struct{}), closed: make(chan struct{}),
	}
	e.model.OnExit = e.onExit
	if err := e.openSource(); err != nil {
		return nil, err
	}
	if e.opts.Host {
		if err := e.source.Census(e.sink(), 0); err != nil {
			return nil, errors.Join(err, e.source.Close())
		}
	}
	e.pumping.Go(e.pump)
	return e, nil
}

func (e *Engine) openSource() (err error) {
	if e.opts.Source == Procfs {
		e.opts.Latency = cmp.Or(e.opts.Latency, 100*time.Millisecond)
		e.source, err = newPoller(e.self, e.opts.Subreaper, e.opts.Log)
		return err
	}
	e.opts.Latency = cmp.Or(e.opts.Latency, time.Second)
	if e.kernel, err = e.openKernel(); err != nil {
		return err
	}
	e.source, e.model.Charges = e.kernel, chargesOf(e.kernel)
	return nil
}

// Close stops the tracking. Snapshots that were handed out stay valid.
func (e *Engine) Close() error {
	e.takeTurn()
	wasClosed := isClosed(e.closed)
	if !wasClosed {
		close(e.closed)
	}
	<-e.turn
	if wasClosed {
		return nil
	}
	e.pumping.Wait()
	return e.source.Close()
}

// Closed is closed by Close.
func (e *Engine) Closed() <-chan struct{} { return e.closed }

// Failed is closed when the source has broken down. Open jobs can then still
// be closed, as incomplete; Err says why.
func (e *Engine) Failed() <-chan struct{} { return e.failed }

// Err returns the reason for Failed, or nil.
func (e *Engine) Err() error {
	if isClosed(e.failed) {
		return e.failure
	}
	return nil
}

func (e *Engine) pump() {
	for running := true; running; <-e.turn {
		e.turn <- struct{}{}
		if running = !isClosed(e.closed) && e.failure == nil; !running {
			continue
		}
		wait := e.opts.Latency
		if e.waiting.Load() > 0 {
			wait = 0
		}
		e.checkLevels()
		e.catchUp(wait)
	}
}

func (e *Engine) takeTurn() {
	e.waiting.Add(1)
	defer e.waiting.Add(-1)
	_ = e.source.Wake() // if it fails, the pump's wait runs out
	e.turn <- struct{}{}
}

// do runs work on the caller's goroutine as the model's owner.
func (e *Engine) do(work func() error) error {
	e.takeTurn()
	defer func() { <-e.turn }()
	if isClosed(e.closed) {
		return ErrClosed
	}
	e.catchUp(0)
	return e.withoutPanic(work)
}

// catchUp feeds the model. If that fails, the model stays as it was last.
func (e *Engine) catchUp(wait time.Duration) {
	if e.failure != nil {
		return
	}
	e.fail(e.withoutPanic(func() error {
		if err := e.source.Collect(e.sink(), wait); err != nil {
			return err
		}
		if err := e.tendKernel(); err != nil {
			return err
		}
		if e.unsettled && time.Since(e.reconciled) > reconcileEvery {
			if err := e.reconcile(); err != nil {
				return err
			}
		}
		e.noteEmptied()
		return nil
	}))
}

// withoutPanic turns a panic into an error: a bug in brood must not take down the
// process that a user's command hangs from.
func (e *Engine) withoutPanic(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			e.opts.Log.Debug().Bytes("stack", debug.Stack()).Msg("recovered from a panic")
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	return work()
}

func (e *Engine) fail(err error) {
	if err == nil || e.failure != nil {
		return
	}
	e.failure = err
	close(e.failed)
	e.opts.Log.Error().Err(err).Msg("tracking has stopped")
	for job := range e.jobs {
		job.NoteGap("tracking stopped early: " + err.Error())
	}
}
