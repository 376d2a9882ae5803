package engine

import (
	"time"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model/cpu"
)

const (
	// cpuWindow is the time between two samples of the members' CPU time. Without marks to divide that time among,
	// it grows with the job's age up to unmarkedWindow.
	cpuWindow, unmarkedWindow = 100 * time.Millisecond, 400 * time.Millisecond
	// windowPerThread lengthens it for large jobs, so that sampling takes at most about 0.3% of a CPU.
	windowPerThread = 150 * time.Microsecond
	// While the jobs are idle, the window doubles up to this often.
	maxIdleDoublings = 4
)

// cpuSampler is the schedule of the samples of CPU time.
type cpuSampler struct {
	lastAt, newestJobAt event.Time
	window              time.Duration
	idleDoublings       int
	// events is the source's count at the last sample.
	events uint64
	pids   []uint32
}

// untilCPUSample returns the time until the next sample. Any event ends an idle window, so that a test which begins
// does not share it with the time before.
func (e *Engine) untilCPUSample() time.Duration {
	s := &e.cpu
	window := max(s.window, cpuWindow)
	if e.kernel != nil && e.kernel.Events() == s.events {
		window <<= s.idleDoublings
	}
	if !e.model.HasRecentMarks() {
		window = max(window, min(time.Duration(s.lastAt-s.newestJobAt)/2, unmarkedWindow))
	}
	return window - time.Duration(process.Now()-s.lastAt)
}

// awaitCPUSample reads events from BPF until the next sample is due, and takes it. It reports whether the work that
// follows a batch of events is due as well, which would cost too much after every sample.
func (e *Engine) awaitCPUSample() (isBatchDue bool, err error) {
	isIdle := e.cpu.idleDoublings > 0 && e.kernel.Events() == e.cpu.events
	wait := e.untilCPUSample()
	hasHeldExits := len(e.exits) > 0
	if hasHeldExits {
		wait = exitRetryPause
	} else if !isIdle {
		wait = min(wait, e.opts.Latency)
	}
	began := time.Now()
	if err := e.kernel.Await(e.sink(), wait, isIdle); err != nil {
		return false, err
	}
	wasWoken := time.Since(began) < wait
	err = e.sampleCPUIfDue()
	isUrgent := wasWoken || hasHeldExits || e.model.LiveMemberCount() == 0
	return isUrgent || e.kernel.IsCollectDue(e.opts.Latency-cpuWindow/2), err
}

func (e *Engine) sampleCPUIfDue() error {
	if len(e.jobs) == 0 || e.untilCPUSample() > 0 {
		return nil
	}
	return e.sampleCPU(nil)
}

// sampleCPU ends a window. It brings the supply of a job up to date too, unless that is nil.
func (e *Engine) sampleCPU(wanted *Job) error {
	s := &e.cpu
	at := process.Now()
	if e.kernel != nil {
		s.pids = e.model.MemberPIDs(s.pids[:0])
		threads, err := e.kernel.SampleCPU(e.sink(), s.pids, e.model.HasDying())
		if err != nil {
			return err
		}
		s.window = time.Duration(threads) * windowPerThread
	} else if p := e.source.(*poller); p.polledAt > s.lastAt {
		at = p.polledAt
	} else if wanted == nil {
		return nil
	}
	length := time.Duration(at - s.lastAt)
	s.lastAt = at
	e.readSupplies(at, length, wanted)
	demand := e.model.EndCPUWindow(at)
	if e.kernel == nil {
		return nil
	}
	s.idleDoublings = min(s.idleDoublings+1, maxIdleDoublings)
	if events := e.kernel.Events(); events != s.events || cpu.IsWork(demand, length) {
		s.events, s.idleDoublings = events, 0
	}
	return nil
}

// readCPUOfTree reads what the processes that a job is about to adopt have used before it.
func (e *Engine) readCPUOfTree(root event.ID) error {
	if e.kernel == nil {
		return nil // They have just been polled.
	}
	_, err := e.kernel.SampleCPU(e.sink(), e.model.TreePIDs(root), false)
	return err
}

// keepsWaits reports whether the source can tell how long threads wait for a CPU.
func (e *Engine) keepsWaits() bool {
	if e.opts.WithoutWaits {
		return false
	}
	if e.kernel != nil {
		return e.kernel.KeepsWaits()
	}
	return process.HasWaits()
}
