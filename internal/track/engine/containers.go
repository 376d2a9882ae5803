package engine

import (
	"errors"

	"github.com/brood/brood/bpf"
	"github.com/brood/brood/internal/track/model"
)

var (
	errPolled      = errors.New("polling /proc does not show the requests to Docker")
	errChosenTrees = errors.New("the collector was started without --containers")
)

// openKernel follows the whole host for Options.Containers, as a container's processes descend
// from Docker's daemon. If the requests to that cannot be seen, there is no use in it.
func (e *Engine) openKernel() (*bpf.Source, error) {
	opts := bpf.Options{
		Host: e.opts.Host, RingBytes: e.opts.RingBytes, MaxLive: e.opts.MaxLive,
		NamespacesBelowProc: uint32(e.self.Depth), WithoutCharges: e.opts.WithoutCharges, Connects: e.opts.DockerConnects,
	}
	if e.noTraffic = errChosenTrees; e.opts.Containers {
		wide := opts
		wide.Host, wide.Docker, wide.Connects = true, true, false
		kernel, err := bpf.Open(wide)
		if !errors.Is(err, bpf.ErrNoTrafficHook) {
			e.opts.Host = true
			return kernel, err
		}
		e.noTraffic = err
	}
	return bpf.Open(opts)
}

// followContainers prepares the source for a job, and notes in its spec if that cannot be done.
func (e *Engine) followContainers(spec model.Spec) model.Spec {
	switch {
	case !spec.Containers:
	case e.kernel == nil:
		spec.ContainersUnseen = errPolled
	case !e.opts.Host:
		spec.ContainersUnseen = e.noTraffic
	default:
		spec.ContainersUnseen = e.kernel.FollowDocker()
	}
	return spec
}

// releaseDocker takes the hook off the host's sockets once no job needs it.
func (e *Engine) releaseDocker() {
	if e.kernel == nil || e.model.FollowsContainers() {
		return
	}
	if err := e.kernel.IgnoreDocker(); err != nil {
		e.opts.Log.Warn().Err(err).Msg("detach the hook on Docker's socket")
	}
}
