package run

import (
	"context"
	"sync"
	"time"

	"github.com/brood/brood/internal/linux/cgroup"
	"github.com/brood/brood/internal/reap"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/build"
)

// running is a job from its launch to its last report.
type running struct {
	Run
	collector    collector
	command      command
	commandEnded <-chan struct{}
	startedAt    time.Time

	// These are taken before the launch, and tell later what the job has changed.
	surroundings build.Surroundings
	pipes        []string
	oomKills     *cgroup.OOMCounter
	growth       growth

	files files

	mu sync.Mutex
	// stop is nil while nothing has stopped the job.
	stop *build.Stop
	// cancelledAt is when the last cancellation began.
	cancelledAt time.Time
}

func (r Run) prepare(c collector, limit *cgroup.Limit) *running {
	return &running{
		Run: r, collector: c, surroundings: build.Surroundings{CI: currentCI(), MemoryLimit: limit, Room: cgroup.Room(ownPID())},
		pipes:    outputPipes(),
		oomKills: cgroup.CountOOMKills(ownPID()),
	}
}

// look returns a report on the job as it stands, or nil if there is none to be had.
func (j *running) look(ctx context.Context) *report.Report {
	r := j.glance(ctx)
	if r != nil {
		build.AddHandles(r, j.pipes)
	}
	return r
}

// glance is a look without ports and pipes, which take half of its time.
func (j *running) glance(ctx context.Context) *report.Report {
	r, err := j.collector.Look(ctx)
	if err != nil {
		j.Log.Debug().Err(err).Msg("look at the job")
		return nil
	}
	j.addSurroundings(r)
	return r
}

// addSurroundings adds what only brood's own process knows of the job.
func (j *running) addSurroundings(r *report.Report) {
	build.SetSurroundings(r, j.surroundings)
	if j.oomKills != nil && r.Source == string(Procfs) {
		if kills, err := j.oomKills.Kills(); err == nil {
			build.AddOOMKills(r, kills, j.oomKills.OfHost)
		}
	}
}

// noteStop lets any cause replace a signal, which brood only passed on.
func (j *running) noteStop(stop build.Stop) build.Stop {
	stop.Why.At = report.MillisOf(time.Since(j.startedAt))
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.stop == nil || j.stop.Why.Cause == report.StoppedBySignal {
		j.stop = &stop
	}
	return stop
}

func (j *running) noteEnded(result reap.EndResult) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.stop.Ended = result
}

// addStop writes into a report what has stopped the job, if anything.
func (j *running) addStop(r *report.Report) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.stop != nil {
		build.AddStop(r, *j.stop)
	}
}

// stoppedBy is empty if nothing has stopped the job.
func (j *running) stoppedBy() report.StopCause {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.stop == nil {
		return ""
	}
	return j.stop.Why.Cause
}
