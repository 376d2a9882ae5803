package run

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/brood/brood/bpf"
	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/track/engine"
	"github.com/brood/brood/internal/track/model"
)

// Source is the user's choice of where evidence comes from. It is a pflag.Value.
type Source string

// The choices.
const (
	Auto   Source = "auto"
	BPF    Source = "bpf"
	Procfs Source = "procfs"
)

// Set implements pflag.Value.
func (s *Source) Set(name string) error {
	switch Source(name) {
	case Auto, BPF, Procfs:
		*s = Source(name)
		return nil
	}
	return errors.New("use auto, bpf or procfs")
}

func (s *Source) String() string { return string(*s) }

// Type implements pflag.Value.
func (*Source) Type() string { return "SOURCE" }

const howToGetBPF = "add --sudo, or start the agent"

func (r Run) openCollector(ctx context.Context) (collector, error) {
	switch {
	case r.Source == Procfs:
		return r.openLocal(engine.Procfs)
	case r.Sudo && os.Geteuid() == 0:
		return r.openLocal(engine.BPF)
	case r.Sudo:
		return openSudo(ctx, r.Spec.Containers, r.Log)
	}
	client, err := agentapi.Dial(ctx, agentapi.SocketPath(r.Socket))
	if err != nil {
		return r.withoutAgent(err)
	}
	return &preferred{&remote{client: client, log: r.Log}, r.withoutAgent}, nil
}

// withoutAgent takes the next source. Why the agent is of no use matters only
// if that source is worse, or if somebody has to upgrade one side.
func (r Run) withoutAgent(why error) (collector, error) {
	r.Log.Debug().Err(why).Msg("not using the agent")
	c, err := r.openLocal(engine.BPF)
	if err == nil {
		if _, mismatch := errors.AsType[*agentapi.VersionError](why); mismatch {
			r.Log.Warn().Err(why).Msg("tracking without the agent")
		}
		return c, nil
	}
	unremarkable := errors.Is(why, agentapi.ErrNoAgent) && agentapi.SocketPath(r.Socket) == agentapi.DefaultSocket
	if errors.Is(err, bpf.ErrNoPrivilege) {
		err = fmt.Errorf("%w; %s", err, howToGetBPF)
	}
	if !unremarkable {
		err = fmt.Errorf("%w (%w)", err, why)
	}
	if r.Source == BPF {
		return nil, err
	}
	r.Log.Warn().Err(err).Msg("polling /proc, which misses short-lived processes, brief peaks and exits")
	return r.openLocal(engine.Procfs)
}

// preferred is a collector with a stand-in, should it refuse the job.
type preferred struct {
	collector
	standIn func(why error) (collector, error)
}

func (p *preferred) Launch(ctx context.Context, spec model.Spec, start func() (int, error)) error {
	tried := false
	err := p.collector.Launch(ctx, spec, func() (int, error) {
		tried = true
		return start()
	})
	if tried || p.standIn == nil {
		return err
	}
	next, err := p.standIn(err)
	if err != nil {
		return err
	}
	p.collector, p.standIn = next, nil
	return next.Launch(ctx, spec, start)
}
