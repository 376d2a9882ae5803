package engine

import (
	"context"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model/memory"
)

// schedule sets the pause after a sample of PSS. It is the longer of minPause and costFactor times the CPU time that
// the sample took.
type schedule struct {
	minPause   time.Duration
	costFactor int
}

func (s schedule) pause(cost time.Duration) time.Duration {
	return max(s.minPause, time.Duration(s.costFactor)*cost)
}

var (
	// audits has the schedules for a job that is at its peak.
	audits = map[memory.Need]schedule{
		memory.Urgent:  {costFactor: 50},
		memory.Routine: {minPause: 30 * time.Second, costFactor: 5000},
	}
	// regularSamples is for a job whose shared memory only samples show, whether it is at its peak or not.
	regularSamples = schedule{minPause: 200 * time.Millisecond, costFactor: 50}
)

// sampler is the state of a job's samples of PSS.
type sampler struct {
	// requests wakes sampleLoop.
	requests chan struct{}
	// running is held during a sample.
	running sync.Mutex

	// The engine's lock guards the rest.
	lastEnded   time.Time
	lastCost    time.Duration
	hasReadings bool
	// unreadable is the largest number of members that one sample was not allowed to read.
	unreadable int
}

// startSampling starts a goroutine that runs until the job or the engine is closed.
func (j *Job) startSampling() {
	j.sampler.requests = make(chan struct{}, 1)
	j.sampler.lastEnded = time.Now()
	go j.sampleLoop(!j.engine.model.Charges.Files)
}

func (j *Job) sampleLoop(isRegular bool) {
	for cost := time.Duration(0); ; _, cost = j.sample() {
		var due <-chan time.Time
		if isRegular {
			due = time.After(regularSamples.pause(cost))
		}
		select {
		case <-due:
		case <-j.sampler.requests:
		case <-j.closed:
			return
		case <-j.engine.closed:
			return
		}
	}
}

// requestAudit runs after each batch of events. A job that is still at its peak then has a peak that lasts.
func (j *Job) requestAudit() {
	s := &j.sampler
	if audit, needed := audits[j.job.NeedForSample()]; needed && time.Since(s.lastEnded) >= audit.pause(s.lastCost) {
		notify(s.requests)
	}
}

// sample reads the members' PSS into the model. It returns what they certainly hold, and the CPU time that the reading
// took. A process can make that slow, so it is done without the engine's lock.
func (j *Job) sample() (proven uint64, cost time.Duration) {
	e, s := j.engine, &j.sampler
	s.running.Lock()
	defer s.running.Unlock()
	var ids []event.ID
	if j.whileOpen(func() { ids = j.job.BeginSample() }) != nil {
		return 0, 0
	}
	runtime.LockOSThread()
	began := process.ReadClock(unix.CLOCK_THREAD_CPUTIME_ID)
	sample, unreadable := j.readPSS(ids)
	cost = process.ReadClock(unix.CLOCK_THREAD_CPUTIME_ID) - began
	runtime.UnlockOSThread()

	_ = j.whileOpen(func() { // A closed job needs no sample.
		e.catchUp(j.job)
		proven = j.job.EndSample(e.now, sample)
		s.lastEnded, s.lastCost = time.Now(), cost
		s.hasReadings = s.hasReadings || len(sample.Readings) > 0
		s.unreadable = max(s.unreadable, unreadable)
		select {
		case <-s.requests: // This sample has served it.
		default:
		}
	})
	return proven, cost
}

// sampleInBackground starts a sample. The channel gets what that has proven.
func (j *Job) sampleInBackground() <-chan uint64 {
	result := make(chan uint64, 1)
	go func() {
		proven, _ := j.sample()
		result <- proven
	}()
	return result
}

// urgentSampleTimeout bounds the wait for a sample, which a process can make slow.
const urgentSampleTimeout = time.Second

// sampleIfUrgent is for the start and the end of a job, where a sample cannot wait for its turn.
func (j *Job) sampleIfUrgent() {
	var needed bool
	_ = j.whileOpen(func() { needed = j.job.NeedForSample() == memory.Urgent })
	if !needed {
		return
	}
	select {
	case <-j.sampleInBackground():
	case <-time.After(urgentSampleTimeout):
	}
}

// confirmEvery is how often ConfirmMemory looks at the counters while it waits for a sample.
const confirmEvery = 20 * time.Millisecond

// ConfirmMemory returns what the job certainly holds now, by its members' own pages and files. It takes a sample of
// PSS only if their counters show less than enough. That can take seconds, and ends early if they grow to enough.
func (j *Job) ConfirmMemory(ctx context.Context, enough uint64) (certain uint64, err error) {
	count := func() {
		j.engine.catchUp(j.job)
		certain = j.job.ProvenByCounters()
	}
	err = j.whileOpen(count)
	var sampled <-chan uint64
	for err == nil && certain < enough {
		if sampled == nil {
			sampled = j.sampleInBackground()
		}
		select {
		case proven := <-sampled:
			return proven, nil
		case <-ctx.Done():
			return 0, ctx.Err()
		case <-time.After(confirmEvery):
			err = j.whileOpen(count)
		}
	}
	return certain, err
}

// sampling describes the samples for a snapshot. It returns nil if the figures do not depend on them.
func (j *Job) sampling() *Sampling {
	charges := j.engine.model.Charges
	if charges.Files {
		return nil
	}
	s := &Sampling{OnlyShared: charges.Followed, Unreadable: j.sampler.unreadable, SharedKnown: j.sampler.hasReadings}
	if kernel := j.engine.kernel; kernel != nil {
		s.Err = kernel.FilesErr()
	}
	return s
}
