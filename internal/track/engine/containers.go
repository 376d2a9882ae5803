package engine

import (
	"errors"

	"github.com/brood/brood/internal/track/model"
)

var (
	// These are reasons why a job cannot follow its containers.
	errPolled      = errors.New("polling /proc does not show the requests to Docker")
	errChosenTrees = errors.New("tracking was started without --containers")
)

// followContainers attaches the hook on Docker's socket if a job asks for its containers. If that cannot be done,
// the spec that it returns has the reason.
func (e *Engine) followContainers(spec model.Spec) model.Spec {
	switch {
	case !spec.Containers:
	case e.kernel == nil:
		spec.ContainersUnseen = errPolled
	case !e.opts.Host:
		spec.ContainersUnseen = e.containersErr
	default:
		spec.ContainersUnseen = e.kernel.FollowDocker()
	}
	return spec
}

// releaseDocker detaches the hook on Docker's socket once no job needs it.
func (e *Engine) releaseDocker() {
	if e.kernel == nil || e.model.FollowsContainers() {
		return
	}
	if err := e.kernel.IgnoreDocker(); err != nil {
		e.opts.Log.Warn().Err(err).Msg("detach the hook on Docker's socket")
	}
}
