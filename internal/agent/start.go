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
	"github.com/brood/brood/internal/docker"
	"github.com/brood/brood/internal/linux/cgroup"
	"github.com/brood/brood/internal/linux/host"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/build"
	"github.com/brood/brood/internal/track/model"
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
	anchor := x.id
	var err error
	switch {
	case req.Root == nil:
		req.Thread, err = x.thread(req.Thread)
	case a.client != 0:
		err = refuse(agentapi.Forbidden, "a private agent adopts nothing")
	default:
		anchor, err = a.own(&x.caller, *req.Root)
	}
	if err != nil {
		return err
	}
	j := &job{anchor: anchor, launched: req.Root == nil, party: x.party, surroundings: build.Surroundings{CI: req.CI, MemoryLimit: cgroup.MemoryLimit(anchor.PID), Room: cgroup.Room(anchor.PID)}}
	j.seesOtherUsers = host.ShowsOtherUsers(anchor.PID)
	listing, err := a.begin(j, &x.caller, req)
	if err != nil {
		return err
	}
	return x.reply(http.StatusCreated, x.listing(listing))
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
	for id, name := range req.ContainerNames {
		if !docker.IsID(id) || !docker.IsName(name) {
			return errors.New("container_names takes full IDs, and names without a slash")
		}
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
func (a *agent) begin(j *job, c *caller, req agentapi.StartRequest) (agentapi.Job, error) {
	j.mu.Lock() // others find the job from admit on, and wait here
	defer j.mu.Unlock()
	if err := a.admit(j, agentapi.Job{ID: req.ID, UID: c.uid, Namespace: c.namespace, Container: c.container()}, req.MaxProcesses); err != nil {
		return agentapi.Job{}, err
	}
	defer a.tasks.Done()

	spec := model.Spec{
		Name: j.ID, Owner: c.uid, Namespace: c.Namespace, NamespaceName: c.namespace,
		MaxProcesses: j.listed, FullArgv: req.FullArgv, Containers: req.Containers, ContainerNames: req.ContainerNames,
	}
	ended, err := a.track(j, spec, req)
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

// admit lists the job, within its party's limits, and adds a task.
func (a *agent) admit(j *job, listing agentapi.Job, maxProcesses int) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.ctx.Err() != nil {
		return errStopping
	}
	room, err := a.roomFor(j.party)
	if err != nil {
		return err
	}
	wanted := cmp.Or(maxProcesses, model.DefaultMaxProcesses)
	if j.listed = wanted; a.client == 0 {
		j.listed = min(wanted, room)
	}
	j.rationed = j.listed < wanted

	if j.Job, err = a.store.Begin(listing, time.Now()); err != nil {
		return refuse(agentapi.Conflict, "job %s already exists and is still open; stop it, or choose another ID", listing.ID)
	}
	j.ctx, j.markClosed = context.WithCancel(context.Background())
	a.open[store.KeyOf(j.Job)] = j
	a.tasks.Add(1)
	return nil
}

var errStopping = &agentapi.Error{Code: agentapi.Unavailable, Message: "the agent is stopping; try again once it is back"}

// track returns a channel that tells when the job's anchor has ended.
func (a *agent) track(j *job, spec model.Spec, req agentapi.StartRequest) (ended <-chan struct{}, err error) {
	if ended, err = j.anchor.WatchExit(j.ctx); err == nil {
		if j.launched {
			j.tracked, err = a.engine.Expect(spec, req.Thread)
		} else {
			if j.root = build.ReadRoot(j.anchor.PID); j.root != nil && j.Namespace != "" {
				j.root.NamespacePID = req.Root.PID
			}
			j.tracked, err = a.engine.Adopt(spec, j.anchor.Member())
		}
	}
	switch {
	case err == nil || !errors.Is(err, procfs.ErrGone) && j.anchor.MayRun():
		return ended, err
	case j.launched:
		return nil, errPeerGone
	}
	return nil, errNotYours(req.Root.PID)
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
