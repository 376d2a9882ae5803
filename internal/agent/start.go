package agent

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/brood/brood/internal/agent/store"
	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/docker"
	"github.com/brood/brood/internal/linux/cgroup"
	"github.com/brood/brood/internal/linux/host"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/build"
	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/internal/track/model"
	"github.com/brood/brood/procfs"
)

func (a *agent) handleStart(req *request) error {
	var params agentapi.StartRequest
	if err := req.decode(&params); err != nil {
		return err
	}
	if err := normalizeStart(&params); err != nil {
		return refuse(agentapi.BadRequest, "%v", err)
	}

	anchor := req.id
	var err error
	switch {
	case params.Root == nil:
		params.Thread, err = req.resolveThread(params.Thread)
	case a.onlyPID != 0 && (!params.Steps || !slices.Contains(process.AncestorPIDs(a.onlyPID), params.Root.PID)):
		err = refuse(agentapi.Forbidden, "a private agent adopts only the runner above its client, for its steps")
	default:
		anchor, err = a.resolveRoot(&req.caller, *params.Root)
	}
	if err != nil {
		return err
	}
	j := &job{anchor: anchor, launched: params.Root == nil, tenant: req.tenant}
	j.surroundings = build.Environment{
		Identity: params.Identity, MemoryLimit: cgroup.MemoryLimit(anchor.PID), Room: cgroup.AvailableMemory(anchor.PID),
	}
	j.seesOtherUsers = host.ShowsOtherUsers(anchor.PID)
	listing, err := a.openJob(j, &req.caller, params)
	if err != nil {
		return err
	}
	return req.reply(http.StatusCreated, req.listing(listing))
}

// normalizeStart validates a request, shortens its names, and generates an ID if it has none.
func normalizeStart(params *agentapi.StartRequest) error {
	switch {
	case (params.Root == nil) == (params.Thread == 0):
		return errors.New("give either root or thread")
	case params.Thread < 0 || params.Root != nil && params.Root.PID <= 0:
		return errors.New("a PID or thread ID is above 0")
	case params.Steps && params.Root == nil:
		return errors.New("steps takes a root")
	case params.MaxProcesses < 0:
		return errors.New("max_processes cannot be negative")
	case params.Shard != nil && !params.Shard.IsValid():
		return fmt.Errorf("a shard's index is from 1 to its total, which is at most %d", report.MaxShards)
	case params.CI != nil && params.CI.Attempt < 0:
		return errors.New("an attempt cannot be negative")
	case len(params.Engine.Addresses) > docker.MaxAddresses:
		return fmt.Errorf("an engine has at most %d addresses", docker.MaxAddresses)
	}
	for id, name := range params.ContainerNames {
		if !docker.IsID(id) || !docker.IsName(name) {
			return errors.New("container_names takes full IDs, and names without a slash")
		}
	}
	if ci := params.CI; ci != nil {
		for _, field := range []*string{
			&ci.System, &ci.Project, &ci.Pipeline, &ci.Job, &ci.Run, &ci.PipelineRun, &ci.Commit, &ci.Branch, &ci.Tag,
		} {
			*field = text.Shorten(*field, maxCIBytes)
		}
	}
	// A prefix has the CI's name and the matrix entry.
	params.Name = text.Shorten(params.Name, report.MaxJobNameBytes)
	params.NamePrefix = text.Shorten(params.NamePrefix, 2*report.MaxJobNameBytes)
	params.ID = cmp.Or(params.ID, "run-"+strings.ToLower(rand.Text()[:10]))
	return agentapi.CheckID(params.ID)
}

// openJob opens the job, and starts a task that closes it if no client does.
func (a *agent) openJob(j *job, c *caller, params agentapi.StartRequest) (agentapi.Job, error) {
	j.mu.Lock() // Other requests can find the job once it is admitted, and must wait until it is set up.
	defer j.mu.Unlock()
	listing := agentapi.Job{ID: params.ID, UID: c.uid, Namespace: c.namespaceName, Container: c.containerLabel()}
	if err := a.admit(j, listing, params.MaxProcesses); err != nil {
		return agentapi.Job{}, err
	}
	defer a.tasks.Done()

	spec := model.Spec{
		Name: j.ID, Owner: c.uid, Namespace: c.Namespace, NamespaceName: c.namespaceName,
		MaxProcesses: j.maxListed, FullArgv: params.FullArgv, Steps: params.Steps,
		Containers: params.Containers, ContainerNames: params.ContainerNames, Engine: params.Engine,
	}
	ended, err := a.track(j, spec, params)
	if err != nil {
		a.forget(j)
		return agentapi.Job{}, err
	}
	a.tasks.Go(func() { a.supervise(j, ended) })

	listing = j.Job
	placeholder := j.placeholder("the agent ended while the job was open, and what it had seen was lost")
	if err := a.store.SavePlaceholder(j.Job, placeholder); err != nil {
		// The job goes on: whoever stops it still gets the report.
		a.storageFailed(j, err)
		listing.Problem = err.Error()
	}
	a.logJob(a.log.Info(), j).Int("pid", j.anchor.PID).Bool("launched", j.launched).Msg("job opened")
	return listing, nil
}

// admit adds the job to the open ones, if its tenant's limits allow. On success the caller must call a.tasks.Done.
func (a *agent) admit(j *job, listing agentapi.Job, maxProcesses int) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.ctx.Err() != nil {
		return errStopping
	}
	budget, err := a.processBudget(j.tenant)
	if err != nil {
		return err
	}
	wanted := cmp.Or(maxProcesses, model.DefaultMaxProcesses)
	j.maxListed = wanted
	if a.onlyPID == 0 {
		j.maxListed = min(wanted, budget)
	}
	j.capped = j.maxListed < wanted

	if j.Job, err = a.store.Begin(listing, time.Now()); err != nil {
		return refuse(agentapi.Conflict,
			"job %s already exists and is still open; stop it, or choose another ID", listing.ID)
	}
	j.ctx, j.markClosed = context.WithCancel(context.Background())
	a.open[store.KeyOf(j.Job)] = j
	a.tasks.Add(1)
	return nil
}

var errStopping = refuse(agentapi.Unavailable, "the agent is stopping; try again once it is back")

// track has the engine track the job, and returns a channel that is closed when the job's anchor has exited.
func (a *agent) track(j *job, spec model.Spec, params agentapi.StartRequest) (ended <-chan struct{}, err error) {
	ended, err = j.anchor.WatchExit(j.ctx)
	if err == nil && j.launched {
		j.tracked, err = a.engine.Expect(spec, params.Thread)
	} else if err == nil {
		j.root = build.ReadRoot(j.anchor.PID)
		if j.root != nil && j.Namespace != "" {
			j.root.NamespacePID = params.Root.PID
		}
		j.tracked, err = a.engine.Adopt(spec, j.anchor.Member())
	}
	switch {
	case err == nil || !errors.Is(err, procfs.ErrGone) && j.anchor.MayBeAlive():
		return ended, err
	case j.launched:
		return nil, errPeerGone
	}
	return nil, errNotYours(params.Root.PID)
}

// handleDiscard removes a launched job whose command could not be started.
func (a *agent) handleDiscard(req *request) error {
	_, j, err := a.find(req)
	if err != nil {
		return err
	}
	refusal := refuse(agentapi.Conflict,
		"only an open job that was launched and has no process left can be discarded; stop it instead")
	if j == nil || !j.launched {
		return refusal
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.closed() {
		return refusal
	}
	if survivors, err := j.tracked.Survivors(nil); err != nil || len(survivors) > 0 {
		return cmp.Or(err, error(refusal))
	}
	a.discard(j)
	return req.replyEmpty()
}
