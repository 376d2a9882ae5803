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
	"github.com/brood/brood/internal/track/event"
)

// defaultGrace is for a job that nobody stops.
const defaultGrace = 2 * time.Second

// job is an open job. Its fields are set by the time that begin unlocks it.
type job struct {
	agentapi.Job
	// anchor is the adopted root, or the process that launches one.
	anchor   process.ID
	launched bool
	party    party
	tracked  *engine.Job
	// root is an adopted root as it was at the start.
	root         *report.Process
	surroundings build.Surroundings
	// seesOtherUsers says that the /proc of the job shows every process.
	seesOtherUsers bool
	// listed is its share of listedPerUser, and rationed says that it asked for more.
	listed   int
	rationed bool

	// mu is held to open or close the job.
	mu sync.Mutex
	// stops wait out a grace of their own, which the default must not cut short.
	stops activeCount
	// ctx ends once the job is closed.
	ctx        context.Context
	markClosed context.CancelFunc
}

func (j *job) closed() bool { return j.ctx.Err() != nil }

func (j *job) placeholder(reason string) *report.Report {
	r := build.Placeholder(j.ID, *j.StartedAt, j.root, reason)
	build.SetSurroundings(r, j.surroundings)
	build.SetHosting(r, build.Hosting{Container: j.Container})
	return r
}

// report is abandoned if the agent stops while the job is open.
func (a *agent) report(j *job, snapshot *engine.Snapshot, abandoned bool) *report.Report {
	r := a.briefReport(j, snapshot, abandoned)
	build.AddHandles(r, nil)
	return r
}

// hideSenders leaves the job's owner only the senders of signals that its /proc would show.
func (j *job) hideSenders(s *engine.Snapshot) {
	isRoot := s.Owner == rootUID && j.Namespace == ""
	for i, death := range s.Deaths {
		if kill := death.Kill; kill != nil && !j.seesOtherUsers && !isRoot && kill.Sender.UID != s.Owner {
			hidden := *kill
			hidden.Sender, s.Deaths[i].Kill = event.Sender{}, &hidden
		}
	}
}

// briefReport leaves the ports unknown.
func (a *agent) briefReport(j *job, snapshot *engine.Snapshot, abandoned bool) *report.Report {
	hosting := build.Hosting{Shared: a.client == 0, Abandoned: abandoned, Container: j.Container}
	if j.rationed {
		hosting.Room = j.listed
	}
	j.hideSenders(snapshot)
	r := build.Report(snapshot)
	build.SetSurroundings(r, j.surroundings)
	build.SetHosting(r, hosting)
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
		_ = j.tracked.Settle(grace, nil) // fails if a client has closed the job meanwhile
		j.stops.awaitZero()
	}
	_ = a.withHeavyTurn(j.ctx, j.party, func() error {
		a.finish(j, a.lastLook)
		return nil
	})
}

// lastLook returns the report on a job that no client stopped, or nil for a
// launch that came to nothing.
func (a *agent) lastLook(j *job) (*report.Report, error) {
	if begun, err := j.tracked.Begun(); err != nil || !begun {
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
	// What runs in a job that has not ended is no leak, so this is no Close.
	_ = j.tracked.NoteGap("the agent was stopped while the job was open")
	snapshot, err := j.tracked.Snapshot()
	if err != nil {
		return nil, err
	}
	return a.report(j, snapshot, true), nil
}

func (a *agent) closeTracked(j *job, keep []string) (*report.Report, error) {
	snapshot, err := j.tracked.Close(keep)
	if err != nil {
		return nil, err
	}
	return a.report(j, snapshot, false), nil
}

// finish closes the job, unless that is done, and stores what conclude returns.
// It returns the report only if this call made it and it is not on disk.
func (a *agent) finish(j *job, conclude func(*job) (*report.Report, error)) (unstored agentapi.Stopped) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.closed() {
		return unstored
	}
	r, err := conclude(j)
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
	} else if a.client != 0 {
		unstored.Report = r
	}
	a.release(j, slices.ContainsFunc(r.Processes, func(p report.Process) bool { return p.Leaked || p.Kept }))
	a.tally.Job(r)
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
	// The listing goes last, since its key is then free for another job.
	a.release(j, false)
	a.store.Forget(store.KeyOf(j.Job))
}

func (a *agent) release(j *job, leaky bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	key := store.KeyOf(j.Job)
	delete(a.open, key)
	delete(a.leaky, key) // an expired job may have had the same key
	if leaky {
		a.leaky[key] = j.tracked
	}
	j.markClosed()
}

// expire applies the retention, also to what is remembered of finished jobs.
func (a *agent) expire() {
	a.store.Expire()
	a.mu.Lock()
	defer a.mu.Unlock()
	for key := range a.leaky {
		if _, kept := a.store.Find(key); !kept {
			delete(a.leaky, key)
		}
	}
}

func (a *agent) countOpen() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return len(a.open)
}

func (a *agent) storageFailed(j *job, err error) {
	a.tally.StorageFailure()
	a.logJob(a.log.Error(), j).Err(err).Msg("store a report")
}

func (a *agent) logJob(event *zerolog.Event, j *job) *zerolog.Event {
	if j.Container != "" {
		event.Str("container", j.Container)
	}
	return event.Uint32("uid", j.UID).Str("job", j.Name().ID)
}
