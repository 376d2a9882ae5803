package engine

import (
	"errors"
	"io/fs"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model"
)

// schedule sets the pause after a sample of PSS. It is the longer of minPause and costFactor times the CPU time that
// the sample took.
type schedule struct {
	minPause   time.Duration
	costFactor int
}

var (
	// Without the charge hook, samples are the only source for copied pages and shared memory.
	frequentSamples = schedule{minPause: 200 * time.Millisecond, costFactor: 50}
	// With it, samples only correct drift, and so must cost far less.
	rareSamples = schedule{minPause: 30 * time.Second, costFactor: 5000}
)

// sampler is the state of a job's samples of PSS.
type sampler struct {
	// growth is nil if the kernel's charges are followed.
	growth *growthMeter
	// Closing startNow skips the pause before the first sample. firstDone is closed after that sample.
	startNow, firstDone chan struct{}
	startOnce           sync.Once

	// The engine's lock guards the rest.
	hasReadings bool
	// unreadable is the largest number of members that one sample was not allowed to read.
	unreadable int
}

// startSampling starts goroutines that run until the job or the engine is closed. pid is in the job's cgroup.
func (j *Job) startSampling(pid int) {
	j.sampler.startNow = make(chan struct{})
	j.sampler.firstDone = make(chan struct{})
	if j.engine.model.Charges.Followed {
		go j.sampleLoop(rareSamples)
		return
	}
	j.sampler.growth = newGrowthMeter(pid)
	go j.sampleLoop(frequentSamples)
	go func() {
		for j.sleep(growthEvery, nil) {
			j.sampler.growth.measure()
		}
	}()
}

func (j *Job) sampleLoop(s schedule) {
	if !j.sleep(s.minPause, j.sampler.startNow) {
		return
	}
	cost := j.sample()
	close(j.sampler.firstDone)
	for j.sleep(max(s.minPause, time.Duration(s.costFactor)*cost), nil) {
		cost = j.sample()
	}
}

// sampleTimeout bounds the wait for a sample, which a process can make slow.
const sampleTimeout = time.Second

// awaitFirstSample has the first sample taken at once, if a snapshot needs it. If any shared memory was allocated
// since the job began, its peak memory is unknown without a sample, and the snapshot may be the job's last.
func (j *Job) awaitFirstSample() {
	s := &j.sampler
	if s.growth == nil || isClosed(s.firstDone) || s.growth.isFlat() {
		return
	}
	s.startOnce.Do(func() {
		close(s.startNow)
		j.sleep(sampleTimeout, s.firstDone)
	})
}

// sampling describes the samples for a snapshot. It returns nil if the kernel's charges are followed.
func (j *Job) sampling() *Sampling {
	if j.sampler.growth == nil {
		return nil
	}
	s := &Sampling{Unreadable: j.sampler.unreadable, SharedGrowth: j.sampler.growth.measure()}
	s.SharedKnown = j.sampler.hasReadings || s.SharedGrowth != nil && *s.SharedGrowth == 0
	if kernel := j.engine.kernel; kernel != nil {
		s.ChargeErr = kernel.Charges().Err
	}
	return s
}

// sleep waits for d or for wake. It returns false, at once, if the job or the engine is closed.
func (j *Job) sleep(d time.Duration, wake <-chan struct{}) bool {
	select {
	case <-time.After(d):
		return true
	case <-wake:
		return true
	case <-j.closed:
	case <-j.engine.closed:
	}
	return false
}

// sample reads the members' PSS into the model, and returns the CPU time that the reading took. A process can make
// that slow, so it is done without the lock.
func (j *Job) sample() time.Duration {
	var ids []event.ID
	err := j.whileOpen(func() { ids = j.job.BeginSample() })
	if err != nil || len(ids) == 0 {
		return 0
	}
	runtime.LockOSThread()
	began := process.ReadClock(unix.CLOCK_THREAD_CPUTIME_ID)
	readings, unreadable := readPSS(ids)
	cost := process.ReadClock(unix.CLOCK_THREAD_CPUTIME_ID) - began
	runtime.UnlockOSThread()

	_ = j.whileOpen(func() { // A closed job needs no sample.
		j.engine.sweep()
		j.engine.model.EndSample(process.Now(), readings)
		j.sampler.hasReadings = j.sampler.hasReadings || len(readings) > 0
		j.sampler.unreadable = max(j.sampler.unreadable, unreadable)
	})
	return cost
}

// readPSS also counts the processes that run, but whose PSS is denied or not supported.
func readPSS(ids []event.ID) (readings []model.PSS, unreadable int) {
	for _, id := range ids {
		r, err := process.Read(process.IDFromEvent(id), process.Dir.Rollup)
		switch {
		case err == nil && r.PrivateBytes != nil && r.PrivatePSSBytes != nil && r.SharedPSSBytes != nil:
			divided := *r.PrivateBytes - min(*r.PrivatePSSBytes, *r.PrivateBytes)
			readings = append(readings, model.PSS{Process: id, Divided: divided, Shared: *r.SharedPSSBytes})
		case err == nil, errors.Is(err, fs.ErrPermission), errors.Is(err, errors.ErrUnsupported):
			unreadable++
		}
	}
	return readings, unreadable
}
