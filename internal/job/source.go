package job

import (
	"context"
	"errors"
	"fmt"

	"github.com/brood/brood/bpf"
	"github.com/brood/brood/internal/engine"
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

func (r Run) openCollector(context.Context) (collector, error) {
	if r.Source == Procfs {
		return openLocal(engine.Procfs, r.Log)
	}
	c, err := openLocal(engine.BPF, r.Log)
	if err == nil {
		return c, nil
	}
	if errors.Is(err, bpf.ErrNoPrivilege) {
		err = fmt.Errorf("%w; %s", err, howToGetBPF)
	}
	if r.Source == BPF {
		return nil, err
	}
	r.Log.Warn().Msgf("polling /proc, which misses short-lived processes, brief peaks, exits and marks: %v", err)
	return openLocal(engine.Procfs, r.Log)
}
