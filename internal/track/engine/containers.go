package engine

import (
	"context"
	"errors"
	"time"

	"github.com/brood/brood/internal/docker"
	"github.com/brood/brood/internal/track/model"
)

var (
	// These are reasons why a job cannot follow its containers.
	errPolled       = errors.New("polling /proc does not show the requests to Docker")
	errNoContainers = errors.New("tracking was started with --containers=false")
)

// dockerState is what the engine keeps about its hooks on Docker.
type dockerState struct {
	// neededAt is when a job last followed its containers.
	neededAt           time.Time
	watchesEverySocket bool
	// used says that a request was seen. From then on, the containers of others can be tracked too.
	used bool
}

// PrepareDocker attaches the hooks for Docker now, so that no job has to wait for them. It returns why the engine
// cannot follow containers, or nil if it can.
func (e *Engine) PrepareDocker() error {
	return e.withLock(func() error {
		err := e.followDocker()
		e.watchDocker(model.Spec{})
		return err
	})
}

func (e *Engine) followDocker() error {
	switch {
	case e.kernel == nil:
		return errPolled
	case !e.opts.Containers:
		return errNoContainers
	}
	e.docker.neededAt = time.Now()
	return e.kernel.FollowDocker()
}

// watchDocker prepares for a job that is about to be opened. If the job asks for its containers and they cannot be
// followed, the spec that it returns has the reason. Whatever is not followed is watched for signs of its use.
func (e *Engine) watchDocker(spec model.Spec) model.Spec {
	if spec.Containers {
		spec.ContainersUnseen = e.followDocker()
	}
	if !spec.Containers && !e.opts.DockerConnects && spec.Engine.IsZero() {
		return spec
	}
	if p, ok := e.source.(*poller); ok {
		p.docker = newDockerWatch(spec.Engine, e.self.PID)
		return spec
	}
	ports, everySocket := spec.Engine.Ports(), spec.Engine.Socket != ""
	for job := range e.jobs {
		ports = append(ports, job.Engine.Ports()...)
		everySocket = everySocket || job.Engine.Socket != ""
	}
	err := e.kernel.WatchPorts(ports)
	// The last case ends what an earlier job has needed.
	if !spec.Containers || spec.ContainersUnseen != nil || everySocket || e.docker.watchesEverySocket {
		err = errors.Join(err, e.kernel.WatchSockets(everySocket))
		e.docker.watchesEverySocket = everySocket
	}
	if err != nil {
		e.opts.Log.Debug().Err(err).Msg("only Docker's own clients will be recognised, by their names")
	}
	return spec
}

// dockerLinger is how long the hook on Docker's socket outlasts the last job that needs it. Attaching and detaching it
// hold up the engine, and on a busy host the next job is near.
const dockerLinger = time.Minute

// maintainDocker runs after each batch of events.
func (e *Engine) maintainDocker() {
	if e.model.HasTargetsToLookUp() && e.lookingUp.TryLock() {
		go func() {
			defer e.lookingUp.Unlock()
			e.lookUpTargets(e.model.TakeTargetsToLookUp)
		}()
	}
	if e.model.FollowsContainers() {
		e.docker.neededAt = time.Now()
	} else if time.Since(e.docker.neededAt) > dockerLinger {
		if err := e.kernel.IgnoreDocker(); err != nil {
			e.opts.Log.Warn().Err(err).Msg("detach the hook on Docker's socket")
		}
	}
}

// lookUpTimeout allows for Docker, which does not answer about a container while it starts or removes that.
const lookUpTimeout = 5 * time.Second

// lookUpTargets asks Docker for the IDs of the names that the model cannot match with a container. A member has just
// started each, so Docker is running. The caller must hold lookingUp, and not the lock.
func (e *Engine) lookUpTargets(list func() []string) {
	ctx, cancel := context.WithTimeout(context.Background(), lookUpTimeout)
	defer cancel()
	targets, _ := query(e, list) // A closed engine has none.
	for _, target := range targets {
		state, err := docker.Local().Inspect(ctx, target)
		if err != nil {
			e.opts.Log.Info().Err(err).Msg("look up a container")
			continue
		}
		_ = e.withLock(func() error {
			e.model.IdentifyTarget(target, state.ID)
			return nil
		})
	}
}

// awaitContainers makes a last try to identify the job's starts, before it is closed.
func (j *Job) awaitContainers() {
	e := j.engine
	if targets, _ := query(e, j.job.UnidentifiedTargets); len(targets) > 0 {
		e.lookingUp.Lock()
		defer e.lookingUp.Unlock()
		e.lookUpTargets(j.job.UnidentifiedTargets)
	}
}
