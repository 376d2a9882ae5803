package engine

import (
	"errors"
	"io/fs"
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model"
)

// pace sets the pause after a sample of PSS: at least so long, and so many times its CPU time.
type pace struct {
	least  time.Duration
	factor int
}

// Samples are the only source of copies and shared memory where charges are not
// followed. Where they are, samples only repair drift, and may cost far less.
var (
	samplingPace = pace{200 * time.Millisecond, 50}
	repairPace   = pace{30 * time.Second, 5000}
)

// sampled is what a job's samples have found out about themselves.
type sampled struct {
	any bool
	// unread is the most members that one sample was not allowed to read.
	unread int
}

// keepSampling runs until the job or the engine is closed.
func (j *Job) keepSampling(p pace) {
	if !j.sleep(p.least, j.hurry) {
		return
	}
	cost := j.sample()
	close(j.firstSample)
	for j.sleep(max(p.least, time.Duration(p.factor)*cost), nil) {
		cost = j.sample()
	}
}

// samplePatience bounds the wait for a sample, which a process can make slow.
const samplePatience = time.Second

// hurryFirstSample is for a look at a young job. If anybody has made shared memory since
// its start, a report without a sample has no headline, and that report may be the last.
func (j *Job) hurryFirstSample() {
	if j.growth == nil || isClosed(j.firstSample) || j.growth.isFlat() {
		return
	}
	j.hurryOnce.Do(func() {
		close(j.hurry)
		j.sleep(samplePatience, j.firstSample)
	})
}

// sleep ends early for wake, and reports whether the job is still open afterwards.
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

// sample returns the CPU time of its readings. A process can make those slow, so
// they do not hold the engine's turn.
func (j *Job) sample() time.Duration {
	var ids []event.ID
	if j.doOpen(func() { ids = j.job.BeginSample() }) != nil || len(ids) == 0 {
		return 0
	}
	runtime.LockOSThread()
	began := threadCPU()
	readings, unread := readPSS(ids)
	cost := threadCPU() - began
	runtime.UnlockOSThread()

	_ = j.doOpen(func() { // A closed job needs no sample.
		j.engine.sweep()
		j.engine.model.EndSample(process.Now(), readings)
		j.sampled = sampled{j.sampled.any || len(readings) > 0, max(j.sampled.unread, unread)}
	})
	return cost
}

func threadCPU() time.Duration {
	var ts unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &ts) // It fails only for a wrong clock.
	return time.Duration(ts.Nano())
}

func readPSS(ids []event.ID) (readings []model.PSS, unread int) {
	for _, id := range ids {
		r, err := process.Read(process.IDOf(id), process.Dir.Rollup)
		switch {
		case err == nil && r.PrivateBytes != nil && r.PrivatePSSBytes != nil && r.SharedPSSBytes != nil:
			divided := *r.PrivateBytes - min(*r.PrivatePSSBytes, *r.PrivateBytes)
			readings = append(readings, model.PSS{Process: id, Divided: divided, Shared: *r.SharedPSSBytes})
		case err == nil, errors.Is(err, fs.ErrPermission), errors.Is(err, errors.ErrUnsupported):
			unread++
		}
	}
	return readings, unread
}
