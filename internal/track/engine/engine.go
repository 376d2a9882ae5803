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
	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/linux/host"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model"
	"github.com/brood/brood/internal/track/model/memory"
)

// Source names a way to get events.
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
	// Host follows every process in the PID namespace, instead of only the jobs' trees. It needs BPF.
	Host bool
	// Containers lets jobs follow their containers, if the kernel allows the hook on Docker's socket.
	Containers bool
	// DockerConnects looks for signs of Docker's use also in the jobs that do not ask for their containers.
	DockerConnects bool
	// Subreaper lets the Procfs source keep orphans in the job, by making the calling process their new parent. The
	// engine then reaps them. It allows only one job.
	Subreaper bool
	// Latency is how long events may wait while no method is called. For Procfs it is the time between polls.
	Latency time.Duration
	// These are as in bpf.Options.
	RingBytes, MaxLive, MaxFiles uint32
	WithoutCharges, WithoutFiles bool
	// Embedded says that the process is another program's, whose CPU time counts as a neighbour's.
	Embedded bool
	// WithoutWaits lets tests imitate a kernel that keeps no waiting time.
	WithoutWaits bool
	// OnExit is called for every process that ends. It must return quickly, and must not call the engine.
	OnExit func(model.Process, []model.Membership)
	Log    zerolog.Logger
}

// source is a bpf.Source or a poller.
type source interface {
	Collect(sink event.Sink, wait time.Duration) error
	Wake() error
	Expect(thread int) error
	Scan(sink event.Sink, root int) error
	Close() error
}

// Engine owns a model and the source that feeds it.
type Engine struct {
	opts Options
	self process.Self

	// lock is held by whoever has sent to it. Unlike a mutex, a channel serves its waiters in order, so that
	// readLoop cannot starve the methods.
	lock chan struct{}
	// waiting counts the methods that wait for the lock.
	waiting atomic.Int32
	reading sync.WaitGroup
	failed  chan struct{}
	closed  chan struct{}
	// lookingUp is held while Docker is asked for the IDs of containers.
	lookingUp sync.Mutex

	// The lock guards the rest.
	source         source
	kernel         *bpf.Source // the same as source, or nil under Procfs
	model          *model.Model
	jobs           map[*model.Job]*Job
	thresholds     map[*threshold]bool
	lost           [event.Causes]uint64
	needsReconcile bool // events were lost since lastReconcile
	lastReconcile  time.Time
	strays         strayCount
	failure        error
	docker         dockerState
	cpu            cpuSampler
	exits          []pendingExit
	disks          diskFinder
	// now is the time of the work that holds the lock. It is taken before the events are read: the model's clock never
	// goes back, so a later time would misdate the events that are still to be read.
	now event.Time
}

// Start opens the source. With [Options.Host] it then adopts all running processes.
func Start(opts Options) (*Engine, error) {
	opts.Source = cmp.Or(opts.Source, BPF)
	self, err := process.FindSelf()
	if err != nil {
		return nil, err
	}
	e := &Engine{
		opts: opts, self: self, model: model.New(), jobs: map[*model.Job]*Job{}, thresholds: map[*threshold]bool{},
		lock: make(chan struct{}, 1), failed: make(chan struct{}), closed: make(chan struct{}),
	}
	e.model.OnExit = e.onExit
	e.disks.find = host.FindFullDisk
	e.model.FindGoPackage = (&goPackageFinder{find: program.FindGoPackage, timeout: goPackageTimeout}).name
	if err := e.openSource(); err != nil {
		return nil, err
	}
	if e.opts.Host {
		if err := e.source.Scan(e.sink(), 0); err != nil {
			return nil, errors.Join(err, e.source.Close())
		}
	}
	e.reading.Go(e.readLoop)
	return e, nil
}

func (e *Engine) openSource() (err error) {
	if e.opts.Source == Procfs {
		e.opts.Latency = cmp.Or(e.opts.Latency, 100*time.Millisecond)
		e.source, err = newPoller(e.self, e.opts.Subreaper, e.opts.Log)
		return err
	}
	e.opts.Latency = cmp.Or(e.opts.Latency, time.Second)
	e.kernel, err = e.openKernel()
	if err != nil {
		return err
	}
	e.source = e.kernel
	e.model.Charges = memory.Charges{
		Followed: e.kernel.Charges().Err == nil, Files: e.kernel.FilesErr() == nil, Lag: 2 * bpf.StepBytes,
	}
	return nil
}

// Close stops the tracking. Snapshots that were handed out stay valid.
func (e *Engine) Close() error {
	e.acquireLock()
	wasClosed := isClosed(e.closed)
	if !wasClosed {
		close(e.closed)
	}
	e.releaseLock()
	if wasClosed {
		return nil
	}
	e.reading.Wait()
	return e.source.Close()
}

// Closed returns a channel that is closed by Close.
func (e *Engine) Closed() <-chan struct{} { return e.closed }

// Failed returns a channel that is closed when tracking has stopped because of an error, which Err returns. Open jobs
// can then still be closed, and are incomplete.
func (e *Engine) Failed() <-chan struct{} { return e.failed }

// Err returns the reason for Failed, or nil.
func (e *Engine) Err() error {
	if isClosed(e.failed) {
		return e.failure
	}
	return nil
}

// readLoop feeds the model in the background, until the engine is closed or has failed.
func (e *Engine) readLoop() {
	for {
		e.lock <- struct{}{}
		if isClosed(e.closed) || e.failure != nil {
			e.releaseLock()
			return
		}
		e.checkThresholds()
		e.awaitEvents()
		e.releaseLock()
	}
}

// awaitEvents waits until there is work to do, and does it.
func (e *Engine) awaitEvents() {
	switch {
	case e.waiting.Load() > 0:
		e.readEvents(0)
	case e.kernel == nil || e.model.LiveMemberCount() == 0 && len(e.exits) == 0:
		e.readEvents(e.opts.Latency)
	default:
		var isBatchDue bool
		e.fail(e.withoutPanic(func() (err error) {
			isBatchDue, err = e.awaitCPUSample()
			return err
		}))
		if isBatchDue {
			e.readEvents(0)
		}
	}
}

// acquireLock interrupts readLoop's wait for events, and takes the lock.
func (e *Engine) acquireLock() {
	e.waiting.Add(1)
	defer e.waiting.Add(-1)
	_ = e.source.Wake() // If this fails, the wait still ends at its timeout.
	e.lock <- struct{}{}
}

func (e *Engine) releaseLock() { <-e.lock }

// withLock brings the model up to date, and runs work with the lock held, on the caller's goroutine.
func (e *Engine) withLock(work func() error) error {
	e.acquireLock()
	defer e.releaseLock()
	if isClosed(e.closed) {
		return ErrClosed
	}
	e.now = process.Now()
	e.readEvents(0)
	return e.withoutPanic(func() error {
		e.reportExits(len(e.exits))
		return work()
	})
}

// query is withLock for work that returns a value and cannot fail.
func query[T any](e *Engine, get func() T) (value T, err error) {
	err = e.withLock(func() error {
		value = get()
		return nil
	})
	return value, err
}

// readEvents applies a batch of events to the model. An error stops the tracking, and leaves the model as it is.
func (e *Engine) readEvents(wait time.Duration) {
	if e.failure != nil {
		return
	}
	e.fail(e.withoutPanic(func() error {
		if err := e.source.Collect(e.sink(), wait); err != nil {
			return err
		}
		if err := e.maintainKernel(); err != nil {
			return err
		}
		if e.needsReconcile && time.Since(e.lastReconcile) > reconcileEvery {
			if err := e.reconcile(); err != nil {
				return err
			}
		}
		if err := errors.Join(e.sampleCPUIfDue(), e.reportFinalExits()); err != nil {
			return err
		}
		e.signalEmptyJobs()
		for _, j := range e.jobs {
			j.requestAudit()
			notify(j.batches)
		}
		return nil
	}))
}

// withoutPanic turns a panic into an error. A bug in brood must not end the parent process of a user's command.
func (e *Engine) withoutPanic(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			e.opts.Log.Debug().Bytes("stack", debug.Stack()).Msg("recovered from a panic")
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	return work()
}

// fail stops the tracking and makes all open jobs incomplete, unless err is nil.
func (e *Engine) fail(err error) {
	if err == nil || e.failure != nil {
		return
	}
	e.failure = err
	close(e.failed)
	e.opts.Log.Error().Err(err).Msg("tracking has stopped")
	for job := range e.jobs {
		job.RecordGap("tracking stopped early: " + err.Error())
	}
}

// notify sends on a channel with room for one value, unless one is waiting there already.
func notify(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
