package kernel

import (
	"path/filepath"
	"testing"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/mix"
	"github.com/brood/brood/internal/track/engine"
)

// playMixes checks that the truth lies in the range of each of some mixes.
func playMixes(t *testing.T, options engine.Options, count int) (results []mix.Result) {
	t.Helper()
	testkit.NeedRoot(t)
	e, err := engine.Start(options)
	check(t, err)
	defer e.Close()
	stage := mix.Stage{Engine: e, Scenario: testkit.Scenario(t), Tmpfs: filepath.Dir(tmpfsPath(t)), Cgroups: cgroupsForJobs(t)}
	for seed := range uint64(count) {
		result, err := stage.Play(t.Context(), seed)
		check(t, err)
		if !result.Holds() {
			t.Error(result)
		}
		results = append(results, result)
	}
	return results
}

func TestThePeakOfRandomMixesLiesInTheRange(t *testing.T) {
	for _, r := range playMixes(t, engine.Options{}, mixes) {
		if r.IsPlain && (r.IsWide() || max(r.Best, r.Truth)-min(r.Best, r.Truth) > 2*mib) {
			t.Errorf("a plain mix needs a narrow range and a close figure: %v", r)
		}
	}
}

func TestThePeakLiesInTheRangeWithLessToGoBy(t *testing.T) {
	for name, options := range map[string]engine.Options{
		"a full table of files": {MaxFiles: 1},
		"no names of files":     {WithoutFiles: true},
		"no charges":            {WithoutCharges: true},
		"polling":               {Source: engine.Procfs},
	} {
		t.Run(name, func(t *testing.T) {
			for _, r := range playMixes(t, options, mixes/4) {
				if r.IsWide() && len(r.Doubts) == 0 {
					t.Errorf("a wide range does not say why: %v", r)
				}
			}
		})
	}
}
