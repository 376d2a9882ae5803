package run

import (
	"context"
	"sync"
	"time"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/linux/cgroup"
	"github.com/brood/brood/internal/reap"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/build"
)

// job is the state of one call of [Command], from the launch to the final report.
type job struct {
	Options
	collector     collector
	command       command
	commandExited <-chan struct{}
	startedAt     time.Time
	// syncErr is the result of the collector's Sync.
	syncErr error

	// These are read before the launch, so that the job's own effects can be told apart later.
	environment build.Environment
	pipes       []string
	oomKills    *cgroup.OOMCounter

	files fileState
	// stackFile is nil without a timeout, so that adapters need not prepare to answer.
	stackFile *reap.StackFile

	// guardsDone is closed once a guard has terminated the job, or stopGuards has taken effect.
	guardsDone <-chan struct{}
	stopGuards func()
	// interrupted is cancelled when brood is asked to stop after the command has exited.
	interrupted context.Context
	interrupt   func()

	// mu guards the fields below.
	mu sync.Mutex
	// stop is nil as long as nothing has stopped the job.
	stop *build.Stop
	// cancelledAt is when the last cancellation began.
	cancelledAt time.Time
	// lastLook is from the last time that the job made no progress, or nil. It is never modified.
	lastLook *report.Report
}

func newJob(opts Options, c collector, limit *cgroup.Limit) *job {
	interrupted, interrupt := context.WithCancel(context.Background())
	return &job{
		interrupted: interrupted, interrupt: interrupt,
		Options: opts, collector: c, pipes: outputPipes(), oomKills: cgroup.CountOOMKills(ownPID()),
		environment: build.Environment{
			Identity: opts.Identity, MemoryLimit: limit, Room: cgroup.AvailableMemory(ownPID()),
		},
	}
}

// snapshot returns a report on the job's current state, or nil if the collector fails.
func (j *job) snapshot(ctx context.Context) *report.Report {
	r := j.snapshotWithoutHandles(ctx)
	if r != nil {
		build.AddHandles(r, j.pipes)
	}
	return r
}

// snapshotWithoutHandles leaves out ports and pipes, which take half of a snapshot's time.
func (j *job) snapshotWithoutHandles(ctx context.Context) *report.Report {
	r, err := j.collector.Snapshot(ctx)
	if err != nil {
		j.Log.Debug().Err(err).Msg("take a snapshot of the job")
		return nil
	}
	j.addEnvironment(r)
	return r
}

func (j *job) survivors(ctx context.Context) ([]agentapi.Survivor, error) {
	return j.collector.Survivors(ctx, j.Keep)
}

// addEnvironment adds the facts that only this process has, and an agent does not.
func (j *job) addEnvironment(r *report.Report) {
	build.SetEnvironment(r, j.environment)
	if j.oomKills != nil && r.Source == string(Procfs) {
		if kills, err := j.oomKills.Kills(); err == nil {
			build.AddOOMKills(r, kills, j.oomKills.HostWide)
		}
	}
}

// recordStop fills in a stop's time. The first stop is kept, unless it was a signal: brood only forwards those, so any
// later cause replaces one. But the end of brood's caller has cancelled the job for good, whatever signals follow.
func (j *job) recordStop(stop *build.Stop) {
	stop.Reason.At = report.MillisOf(time.Since(j.startedAt))
	j.mu.Lock()
	defer j.mu.Unlock()
	switch {
	case j.stop == nil:
	case j.stop.Reason.Cause.IsGuard():
		return
	case j.stop.Reason.To == report.ToCaller && stop.Reason.Cause == report.StoppedBySignal:
		return
	}
	j.stop = stop
}

// updateStop lets change modify a stop that may have been recorded.
func (j *job) updateStop(change func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	change()
}

// addStop writes into a report what has stopped the job, if anything has.
func (j *job) addStop(r *report.Report) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.stop != nil {
		build.AddStop(r, *j.stop)
	}
	build.AddStopLook(r, j.stop, j.lastLook)
}

// stoppedBy returns "" if nothing has stopped the job.
func (j *job) stoppedBy() report.StopCause {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.stop == nil {
		return ""
	}
	return j.stop.Reason.Cause
}

func (j *job) isEndedByGuard() bool { return j.stoppedBy().IsGuard() }

func (j *job) hasCommandExited() bool {
	select {
	case <-j.commandExited:
		return true
	default:
		return false
	}
}
