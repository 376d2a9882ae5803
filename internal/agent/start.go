package agent

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/brood/brood/internal/agent/store"
	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/machine"
	"github.com/brood/brood/internal/model"
	"github.com/brood/brood/internal/proc"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/build"
	"github.com/brood/brood/procfs"
)

func (a *agent) handleStart(x *exchange) error {
	var req agentapi.StartRequest
	if err := x.decode(&req); err != nil {
		return err
	}
	if err := checkStart(&req); err != nil {
		return refuse(agentapi.BadRequest, "%v", err)
	}

	// The anchor is the root to adopt, or the process that will launch one.
	var anchor proc.ID
	var err error
	switch {
	case req.Root == nil:
		anchor, err = x.launcher(req.Thread)
	case a.client != 0:
		err = refuse(agentapi.Forbidden, "a private agent adopts nothing")
	default:
		anchor, err = x.own(procfs.Member{PID: req.Root.PID, StartTicks: req.Root.StartTicks})
	}
	if err != nil {
		return err
	}
	j := &job{anchor: anchor, launched: req.Root == nil, surroundings: build.Surroundings{CI: req.CI, MemoryLimit: machine.MemoryLimit(anchor.PID), Room: machine.Room(anchor.PID)}}
	j.seesOtherUsers = machine.ShowsOtherUsers(anchor.PID)
	listing, err := a.begin(j, x.uid, req)
	if err != nil {
		return err
	}
	return x.reply(http.StatusCreated, listing)
}

func checkStart(req *agentapi.StartRequest) error {
	switch {
	case (req.Root == nil) == (req.Thread == 0):
		return errors.New("give either root or thread")
	case req.Thread < 0 || req.Root != nil && req.Root.PID <= 0:
		return errors.New("a PID or thread ID is above 0")
	case req.MaxProcesses < 0:
		return errors.New("max_processes cannot be negative")
	}
	if ci := req.CI; ci != nil {
		for _, field := range []*string{&ci.System, &ci.Project, &ci.Job, &ci.Run, &ci.Commit} {
			*field = report.Shorten(*field, maxCIBytes)
		}
	}
	req.ID = cmp.Or(req.ID, "run-"+strings.ToLower(rand.Text()[:10]))
	return agentapi.CheckID(req.ID)
}

// begin opens the job, and leaves a task that closes it if nobody else does.
func (a *agent) begin(j *job, uid uint32, req agentapi.StartRequest) (agentapi.Job, error) {
	j.mu.Lock() // others find the job from admit on, and wait here
	defer j.mu.Unlock()
	if err := a.admit(j, uid, req); err != nil {
		return agentapi.Job{}, err
	}
	defer a.tasks.Done()

	spec := model.Spec{Name: j.ID, Owner: uid, MaxProcesses: j.listed, FullArgv: req.FullArgv}
	ended, err := a.track(j, spec, req.Thread)
	if err != nil {
		a.forget(j)
		return agentapi.Job{}, err
	}
	a.tasks.Go(func() { a.supervise(j, ended) })

	listing := j.Job
	if err := a.store.SavePlaceholder(j.Job, j.placeholder("the agent ended while the job was open, and what it had seen was lost")); err != nil {
		// The job goes on: whoever stops it still gets the report.
		a.storageFailed(j, err)
		listing.Problem = err.Error()
	}
	a.logJob(a.log.Info(), j).Int("pid", j.anchor.PID).Bool("launched", j.launched).Msg("job opened")
	return listing, nil
}

// admit lists the job, within its user's limits, and adds a task.
func (a *agent) admit(j *job, uid uint32, req agentapi.StartRequest) (err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.ctx.Err() != nil {
		return errStopping
	}
	jobs, room := 0, listedPerUser
	for key, other := range a.open {
		if key.UID == uid {
			jobs, room = jobs+1, room-other.listed
		}
	}
	if jobs >= a.maxJobs {
		return refuse(agentapi.TooMany, "too many open jobs: the agent's limit is %d for a user; see `brood job list` and stop some", a.maxJobs)
	}
	wanted := cmp.Or(req.MaxProcesses, model.DefaultMaxProcesses)
	if j.listed = wanted; a.client == 0 {
		j.listed = min(wanted, listedPerJob, max(room, listedAtLeast))
	}
	j.rationed = j.listed < wanted

	if j.Job, err = a.store.Begin(uid, req.ID, time.Now()); err != nil {
		return refuse(agentapi.Conflict, "job %s already exists and is still open; stop it, or choose another ID", req.ID)
	}
	j.ctx, j.markClosed = context.WithCancel(context.Background())
	a.open[store.KeyOf(j.Job)] = j
	a.tasks.Add(1)
	return nil
}

var errStopping = &agentapi.Error{Code: agentapi.Unavailable, Message: "the agent is stopping; try again once it is back"}

// track returns a channel that tells when the job's anchor has ended.
func (a *agent) track(j *job, spec model.Spec, thread int) (ended <-chan struct{}, err error) {
	if ended, err = j.anchor.WatchExit(j.ctx); err == nil {
		if j.launched {
			j.tracked, err = a.engine.Expect(spec, thread)
		} else {
			j.root = build.ReadRoot(j.anchor.PID)
			j.tracked, err = a.engine.Adopt(spec, j.anchor.Member())
		}
	}
	if err != nil && (errors.Is(err, procfs.ErrGone) || !j.anchor.MayRun()) {
		return nil, errNotYours(j.anchor.PID)
	}
	return ended, err
}

// handleDiscard is for a launch whose command could not be started.
func (a *agent) handleDiscard(x *exchange) error {
	_, j, err := a.find(x)
	if err != nil {
		return err
	}
	tooLate := refuse(agentapi.Conflict, "only an open job that was launched and has no process left can be discarded; stop it instead")
	if j == nil || !j.launched {
		return tooLate
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.closed() {
		return tooLate
	}
	if survivors, err := j.tracked.Survivors(nil); err != nil || len(survivors) > 0 {
		return cmp.Or(err, error(tooLate))
	}
	a.discard(j)
	return x.done()
}
