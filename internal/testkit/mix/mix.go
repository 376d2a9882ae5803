// Package mix plays random mixes of forks, execs, files, mappings and outsiders on the real kernel, and measures their
// true peak of memory beside brood's range.
//
// The job's processes are actors (testdata/scenario/actor.c), and so is one outsider. Each step only takes memory or
// only frees some, and the next one waits for it. So the true peak is the highest reading between two steps.
package mix

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"

	"github.com/brood/brood/internal/estimate"
	"github.com/brood/brood/internal/track/engine"
	"github.com/brood/brood/internal/track/evidence"
	"github.com/brood/brood/internal/track/model"
)

// Stage is where mixes are played.
type Stage struct {
	Engine *engine.Engine
	// Scenario is the path of the scenario program, and Tmpfs a directory in tmpfs.
	Scenario, Tmpfs string
	// Cgroups is a version 2 cgroup whose children have the memory controller. Each job then gets a cgroup, whose count
	// is the truth. If it is empty, the truth is the members' PSS plus the shared memory that they were told to add.
	Cgroups string
	// Swaps adds steps that send a part of the job's cgroup to swap. The truth is then as without a cgroup.
	Swaps bool
}

// Result is the outcome of one mix.
type Result struct {
	Seed  uint64
	Truth uint64
	estimate.Range
	// IsPlain says that the mix had nothing that widens a range by design: no lazily freed page, and no file that both
	// the job and the outsider added to.
	IsPlain bool
	steps   []string
}

// Holds reports whether the truth lies in the range.
func (r Result) Holds() bool { return r.Lower <= r.Truth && (r.Upper == nil || r.Truth <= *r.Upper) }

// Distance returns how far the best figure is from the truth.
func (r Result) Distance() uint64 { return max(r.Best, r.Truth) - min(r.Best, r.Truth) }

func (r Result) String() string {
	return fmt.Sprintf("seed %d: the truth is %d KiB, the best figure %d KiB, and the range %s %q\n%s",
		r.Seed, r.Truth>>10, r.Best>>10, r.Range, r.Doubts, strings.Join(r.steps, "\n"))
}

const stepsInMix = 30

// Play plays the mix of one seed as a job of the engine.
func (s Stage) Play(ctx context.Context, seed uint64) (result Result, err error) {
	dir, err := os.MkdirTemp(s.Tmpfs, "mix")
	if err != nil {
		return result, err
	}
	p := &play{random: rand.New(rand.NewPCG(seed, 0)), swaps: s.Swaps, isPlain: !s.Swaps}
	p.hasOutsider, p.hasLazy = p.random.IntN(2) == 0, p.random.IntN(4) == 0
	defer func() { err = errors.Join(err, p.job.close(), p.outsider.close(), os.RemoveAll(dir), p.removeCgroup()) }()
	if s.Cgroups != "" {
		if p.cgroup, err = os.MkdirTemp(s.Cgroups, "mix"); err != nil {
			return result, err
		}
	}
	if _, err := p.outsider.start(ctx, s.Scenario, dir, ""); err != nil {
		return result, err
	}
	if err := p.writeOlderFile(); err != nil {
		return result, err
	}
	job, err := s.Engine.Launch(model.Spec{}, func() (int, error) { return p.job.start(ctx, s.Scenario, dir, p.cgroup) })
	if err != nil {
		return result, err
	}

	result.Seed = seed
	for step := 0; step < stepsInMix && err == nil; step++ {
		play := p.randomStep
		if step == stepsInMix-1 {
			play = p.lastStep
		}
		var now uint64
		if err = cmp.Or(play(), job.Sync()); err == nil {
			now, err = p.truth()
		}
		result.Truth = max(result.Truth, now)
		result.steps = append(result.steps, fmt.Sprintf("%s: %d KiB", p.lastCommand, now>>10))
	}
	snapshot, closeErr := job.Close(nil)
	if err := errors.Join(err, closeErr); err != nil {
		return result, fmt.Errorf("%v: %w", result, err)
	}
	snapshot.Daemons = nil // A developer's servers may run in this directory, and no mix uses them.
	result.Range, result.IsPlain = evidence.PeakRange(snapshot), p.isPlain
	return result, nil
}
