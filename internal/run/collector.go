package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/brood/brood/bpf"
	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/track/engine"
	"github.com/brood/brood/internal/track/model"
	"github.com/brood/brood/procfs"
)

// collector tracks one job, in this process or in an agent.
type collector interface {
	// Launch opens the job and calls start on a locked thread, whose first child becomes the job's root. If start
	// fails, Launch may be called again.
	Launch(ctx context.Context, spec model.Spec, start func() (pid int, err error)) error
	// Adopt opens the job on a running process instead.
	Adopt(ctx context.Context, spec model.Spec, root procfs.Member) error
	// Snapshot returns a report on the open job. It is cheap, however large the job is.
	Snapshot(ctx context.Context) (*report.Report, error)
	// Look is like Snapshot, and also says what each live member does, and what the job is stuck on. It watches their
	// CPU time for the given time, which may be zero.
	Look(ctx context.Context, watch time.Duration) (*report.Report, error)
	// AwaitMemory waits until the job's memory is at least so many bytes, and returns it.
	AwaitMemory(ctx context.Context, bytes uint64) (uint64, error)
	// ConfirmMemory returns what the job certainly holds now. It may stop measuring once that is enough.
	ConfirmMemory(ctx context.Context, enough uint64) (uint64, error)
	// Survivors returns the members that are running now. It also works after Finish.
	Survivors(ctx context.Context, keep []string) ([]agentapi.Survivor, error)
	// Sync is called when the root has exited, before it is collected. If it fails, the report may lack that exit.
	Sync(ctx context.Context) error
	// Settle waits for the rest of the job until grace ends. If it fails, Finish says so.
	Settle(grace context.Context, keep []string)
	// Finish closes the job, and returns its report.
	Finish(ctx context.Context, keep []string) (*report.Report, error)
	Close() error
}

// Source is the user's choice of where evidence comes from. It is a pflag.Value.
type Source string

// These are the values of --source.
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

func (o Options) openCollector(ctx context.Context) (collector, error) {
	switch {
	case o.Source == Procfs:
		return o.openLocal(engine.Procfs)
	case o.Sudo && os.Geteuid() == 0:
		return o.openLocal(engine.BPF)
	case o.Sudo:
		return openSudo(ctx, o.Spec.Containers, o.Log)
	}
	client, err := agentapi.Dial(ctx, agentapi.SocketPath(o.Socket))
	if err != nil {
		return o.withoutAgent(err)
	}
	agent := &remote{client: client, log: o.Log, identity: o.Identity}
	return &withFallback{collector: agent, next: o.withoutAgent}, nil
}

// withoutAgent opens the next best source. The reason why the agent cannot be used is shown only if that source is
// worse, or if the agent or the client needs an upgrade.
func (o Options) withoutAgent(why error) (collector, error) {
	o.Log.Debug().Err(why).Msg("not using the agent")
	c, err := o.openLocal(engine.BPF)
	_, mismatch := errors.AsType[*agentapi.VersionError](why)
	if err == nil {
		if mismatch {
			o.Log.Warn().Err(why).Msg("tracking without the agent")
		}
		return c, nil
	}
	noAgentExpected := errors.Is(why, agentapi.ErrNoAgent) && agentapi.SocketPath(o.Socket) == agentapi.DefaultSocket
	if errors.Is(err, bpf.ErrNoPrivilege) && !mismatch {
		err = fmt.Errorf("%w; %s", err, howToGetBPF)
	}
	if !noAgentExpected {
		err = fmt.Errorf("%w (%w)", err, why)
	}
	if o.Source == BPF {
		return nil, err
	}
	o.Log.Warn().Err(err).Msg("polling /proc, which misses short-lived processes, brief peaks and exits")
	return o.openLocal(engine.Procfs)
}

// withFallback switches to the next collector if the first one refuses the job.
type withFallback struct {
	collector
	next func(why error) (collector, error)
}

func (f *withFallback) Launch(ctx context.Context, spec model.Spec, start func() (int, error)) error {
	accepted := false
	err := f.collector.Launch(ctx, spec, func() (int, error) {
		accepted = true
		return start()
	})
	if accepted || f.next == nil {
		return err
	}
	next, err := f.next(err)
	if err != nil {
		return err
	}
	f.collector = next
	f.next = nil
	return next.Launch(ctx, spec, start)
}

func (f *withFallback) Adopt(ctx context.Context, spec model.Spec, root procfs.Member) error {
	refusal := f.collector.Adopt(ctx, spec, root)
	if refusal == nil {
		return nil
	}
	next, err := f.next(refusal)
	if err != nil {
		return err
	}
	f.collector = next
	return next.Adopt(ctx, spec, root)
}
