package main

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/brood/brood/internal/testkit/guest"
	"github.com/brood/brood/internal/testkit/mix"
	"github.com/brood/brood/internal/track/engine"
)

// mixes plays the random mixes of package mix. In a guest, the truth is each job's own cgroup.
func mixes(e *env) (figures []figure, err error) {
	stage := mix.Stage{Scenario: filepath.Join(e.bin, "scenario"), Tmpfs: "/dev/shm"}
	if guest.Inside() {
		stage.Cgroups = guestCgroups
		if err := enableMemoryController(); err != nil {
			return nil, err
		}
	}
	if stage.Engine, err = engine.Start(engine.Options{}); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, stage.Engine.Close()) }()

	var outside, plain, widePlain int
	var widest, worst uint64
	n := e.sized(1000)
	for seed := range n {
		r, err := stage.Play(e.ctx, uint64(e.round*n+seed))
		if err != nil {
			return nil, err
		}
		if !r.Holds() || r.Upper == nil {
			outside++
			figures = append(figures, mebibytes(fmt.Sprintf("seed %d: the truth, against %s", r.Seed, r.Range), r.Truth))
			continue
		}
		if r.IsPlain {
			plain++
			widest, worst = max(widest, *r.Upper-r.Lower), max(worst, r.Distance())
			if r.IsWide() {
				widePlain++
			}
		}
	}
	return append([]figure{
		count("mixes", n),
		count("with the truth outside the range, or no upper end", outside).always(0),
		count("with no lazily freed page and no file of two owners", plain),
		count("of those, with a wide range", widePlain),
		mebibytes("their widest range", widest),
		mebibytes("their largest error of the best figure", worst),
	}, figures...), nil
}
