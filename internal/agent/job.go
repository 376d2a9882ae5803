package agent

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/brood/brood/internal/agent/store"
	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/build"
	"github.com/brood/brood/internal/track/engine"
)

// defaultGrace is the grace of a job that no client stops.
const defaultGrace = 2 * time.Second

// job is an open job. Its fields are set by the time that openJob releases mu.
type job struct {
	agentapi.Job
	// anchor is the process whose exit closes the job: the adopted root, or the client that launches the root.
	anchor process.ID
	// launched is true if the client starts the root itself, as `brood run` does.
	launched bool
	tenant   tenant
	tracked  *engine.Job
	// root describes an adopted root at the job's start. It may be nil.
	root         *report.Process
	surroundings build.Environment
	// seesOtherUsers is true if the job's /proc shows the processes of all users.
	seesOtherUsers bool
	// maxListed is how many processes the report may list. capped is true if the client asked for more.
	maxListed int
	capped    bool

	// mu is held to open or close the job.
	mu sync.Mutex
	// stops counts the requests that are waiting for their own grace, which defaultGrace must not cut short.
	stops inFlight
	// ctx ends once the job is closed.
	ctx        context.Context
	markClosed context.CancelFunc
}

func (j *job) closed() bool { return j.ctx.Err() != nil }

// isOpen reports whether the job is open. It waits while the job is being opened or closed.
func (j *job) isOpen() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return !j.closed()
}

// placeholder returns a report that has no measurements, and gives the reason for that.
func (j *job) placeholder(reason string) *report.Report {
	r := build.Placeholder(j.ID, *j.StartedAt, j.root, reason)
	build.SetEnvironment(r, j.surroundings)
	build.SetHosting(r, build.Hosting{Container: j.Container})
	return r
}

// supervise closes a job once its anchor has ended, or the agent stops.
func (a *agent) supervise(j *job, anchorEnded <-chan struct{}) {
	select {
	case <-j.ctx.Done():
		return
	case <-a.ctx.Done():
	case <-anchorEnded:
		grace, cancel := context.WithTimeout(a.ctx, defaultGrace)
		defer cancel()
		_ = j.tracked.AwaitNoLeaks(grace, nil) // This fails if a client has closed the job meanwhile.
		j.stops.wait()
	}
	_ = a.runHeavy(j.ctx, j.tenant, func() error {
		a.finish(j, a.reportUnstopped)
		return nil
	})
}

// reportUnstopped returns the final report of a job that ends because its anchor has exited or
// the agent is stopping, and not by a client's stop. It returns nil if the job's command never started.
func (a *agent) reportUnstopped(j *job) (*report.Report, error) {
	if begun, err := j.tracked.HasRoot(); err != nil || !begun {
		return nil, err
	}
	select {
	case <-j.tracked.RootEnded():
	default:
		if j.launched && a.ctx.Err() == nil {
			_ = j.tracked.NoteGap("brood run ended before its command did")
		}
	}
	if a.ctx.Err() == nil {
		return a.closeTracked(j, nil)
	}
	// The job has not ended, so its processes are not leaks. Close would report them as such.
	_ = j.tracked.NoteGap("the agent was stopped while the job was open")
	snapshot, err := j.tracked.Snapshot()
	if err != nil {
		return nil, err
	}
	return a.report(context.Background(), j, snapshot, true), nil
}

func (a *agent) closeTracked(j *job, keep []string) (*report.Report, error) {
	snapshot, err := j.tracked.Close(keep)
	if err != nil {
		return nil, err
	}
	return a.report(context.Background(), j, snapshot, false), nil
}

// finish closes the job unless it is closed already, and stores the report that makeReport returns. If that
// is nil, the job is discarded. The result has the report only if this call made it and it is not on disk.
func (a *agent) finish(j *job, makeReport func(*job) (*report.Report, error)) (unstored agentapi.Stopped) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.closed() {
		return unstored
	}
	r, err := makeReport(j)
	if err != nil {
		a.logJob(a.log.Error(), j).Err(err).Msg("make the report")
		r = j.placeholder("the agent could not make the report: " + err.Error())
	} else if r == nil {
		a.discard(j)
		return unstored
	}
	if err := a.store.Finish(j.Job, r); err != nil {
		a.storageFailed(j, err)
		unstored = agentapi.Stopped{Report: r, NotStored: err.Error()}
	} else if a.onlyPID != 0 {
		unstored.Report = r
	}
	a.export(j, r, unstored.Report != nil)
	a.release(j, slices.ContainsFunc(r.Processes, func(p report.Process) bool { return p.Leaked || p.Kept }))
	a.counters.Job(r)
	a.logJob(a.log.Info(), j).Int("processes", r.Totals.Processes).Int("leaked", r.Totals.Leaked).
		Bool("complete", r.Evidence.Complete).Msg("job closed")
	return unstored
}

func (a *agent) discard(j *job) {
	_, _ = j.tracked.Close(nil)
	a.forget(j)
	a.logJob(a.log.Info(), j).Msg("job discarded")
}

func (a *agent) forget(j *job) {
	// The store's entry is removed last, because another job may then take its key.
	a.release(j, false)
	a.store.Forget(store.KeyOf(j.Job))
}

// release removes a job from the open ones.
func (a *agent) release(j *job, hasSurvivors bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	key := store.KeyOf(j.Job)
	delete(a.open, key)
	delete(a.withSurvivors, key) // An expired job may have had the same key.
	if hasSurvivors {
		a.withSurvivors[key] = j.tracked
	}
	j.markClosed()
}

// expire removes the reports that are past the retention, and forgets the survivors of their jobs.
func (a *agent) expire() {
	a.store.Expire()
	a.mu.Lock()
	defer a.mu.Unlock()
	for key := range a.withSurvivors {
		if _, kept := a.store.Find(key); !kept {
			delete(a.withSurvivors, key)
		}
	}
}

func (a *agent) countOpen() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return len(a.open)
}

func (a *agent) storageFailed(j *job, err error) {
	a.counters.StorageFailure()
	a.logJob(a.log.Error(), j).Err(err).Msg("store a report")
}

func (a *agent) logJob(event *zerolog.Event, j *job) *zerolog.Event {
	if j.Container != "" {
		event.Str("container", j.Container)
	}
	return event.Uint32("uid", j.UID).Str("job", j.Name().ID)
}
