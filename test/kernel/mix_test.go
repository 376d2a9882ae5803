package kernel

import (
	"path/filepath"
	"testing"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/mix"
	"github.com/brood/brood/internal/track/engine"
)

func newStage(t *testing.T, options engine.Options) mix.Stage {
	t.Helper()
	testkit.NeedRoot(t)
	e, err := engine.Start(options)
	check(t, err)
	t.Cleanup(func() { check(t, e.Close()) })
	return mix.Stage{
		Engine: e, Scenario: testkit.Scenario(t), Tmpfs: filepath.Dir(tmpfsPath(t)), Cgroups: cgroupsForJobs(t),
	}
}

// playMixes checks that the truth lies in the range of each of some mixes.
func playMixes(t *testing.T, stage mix.Stage, count int) (results []mix.Result) {
	t.Helper()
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
	for _, r := range playMixes(t, newStage(t, engine.Options{}), mixes) {
		if r.IsPlain && (r.IsWide() || r.Distance() > 2*mib) {
			t.Errorf("a plain mix needs a narrow range and a close figure: %v", r)
		}
	}
}
