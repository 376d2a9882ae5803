package history_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/history"
	"github.com/brood/brood/internal/report/reporttest"
)

func TestShapes(t *testing.T) {
	t.Parallel()
	times := func(n int, value float64) []float64 { return slices.Repeat([]float64{value}, n) }
	ramp := func(n int, first, each float64) (values []float64) {
		for i := range n {
			values = append(values, first+each*float64(i))
		}
		return values
	}
	type stretches = [][]float64
	for name, c := range map[string]struct {
		stretches stretches
		want      []string
	}{
		"flat":                  {stretches{times(30, 100)}, nil},
		"a step":                {stretches{times(12, 100), times(18, 110)}, []string{"c12"}},
		"the fewest runs":       {stretches{times(3, 100), times(3, 150)}, []string{"c3"}},
		"a step of three runs":  {stretches{times(27, 100), times(3, 150)}, []string{"c27"}},
		"late in a long series": {stretches{times(2000, 100), times(4, 110)}, []string{"c2000"}},
		"two steps":             {stretches{times(10, 100), times(10, 120), times(10, 140)}, []string{"c10", "c20"}},
		"too small to matter":   {stretches{times(15, 100), times(15, 103)}, nil},
		"a step down":           {stretches{times(15, 150), times(15, 100)}, nil},
		"an odd run":            {stretches{times(15, 100), {900}, times(14, 100)}, nil},
		"an odd last run":       {stretches{times(29, 100), {900}}, nil},
		"two odd last runs":     {stretches{times(28, 100), {900, 900}}, nil},
		"an odd first run":      {stretches{{10}, times(29, 100)}, nil},
		"odd runs around a step": {
			stretches{times(9, 100), {900}, times(4, 100), times(5, 112), {20}, times(9, 112)}, []string{"c14"},
		},
		"a step that was undone":   {stretches{times(10, 100), times(10, 150), times(10, 100)}, nil},
		"one that was partly":      {stretches{times(10, 100), times(10, 200), times(10, 170)}, []string{"c10"}},
		"a brief dip":              {stretches{times(12, 100), times(4, 70), times(14, 100)}, nil},
		"a dip, and then a step":   {stretches{times(12, 100), times(4, 70), times(14, 130)}, []string{"c16"}},
		"a gain that was lost":     {stretches{times(10, 100), times(10, 70), times(10, 100)}, []string{"c20"}},
		"a creep":                  {stretches{ramp(30, 100, 2)}, []string{"creeps"}},
		"a slow creep":             {stretches{ramp(600, 100, 0.05)}, []string{"creeps"}},
		"a creep that began later": {stretches{times(200, 100), ramp(40, 100, 1)}, []string{"creeps"}},
		"a step, and then a creep": {stretches{times(15, 100), ramp(30, 200, 2)}, []string{"c15", "creeps"}},
	} {
		t.Run(name, func(t *testing.T) {
			values := slices.Concat(c.stretches...)
			random := rand.New(rand.NewPCG(1, 1))
			job := onlyJob(t, runs(len(values), func(i int, r *report.Report) { setMemory(r, values[i]+random.Float64()) }))
			for i := range c.want {
				c.want[i] = "peak_memory_bytes " + c.want[i]
			}
			expectFindings(t, job, c.want...)
		})
	}
}

func TestAStepHasItsLevelsAndCommits(t *testing.T) {
	t.Parallel()
	job := onlyJob(t, runs(14, func(i int, r *report.Report) {
		setMemory(r, from(8, i, 100, 150))
		if i == 8 {
			r.Job.Status = new(1)
		}
	}))
	expectFindings(t, job, "peak_memory_bytes c9")
	if c := job.Changes[0]; c.Before != 100*mib || c.After != 150*mib || *c.PreviousCommit != "c7" || !c.Exact {
		t.Errorf("the step is %+v", c)
	}
}

func TestARunBetweenTheLevelsLeavesTheCommitOpen(t *testing.T) {
	t.Parallel()
	job := onlyJob(t, runs(30, func(i int, r *report.Report) {
		setMemory(r, from(15, i, 100, from(16, i, 110, 120))+float64(i%5-2))
		if i == 15 {
			setMemory(r, 110)
		}
	}))
	if len(job.Changes) != 1 || job.Changes[0].Exact {
		t.Errorf("the steps are %+v", job.Changes)
	}
}

// noises each return a factor.
var noises = map[string]func(*rand.Rand) float64{
	"normal": func(r *rand.Rand) float64 { return 1 + 0.04*r.NormFloat64() },
	"wide":   func(r *rand.Rand) float64 { return math.Exp(0.25 * r.NormFloat64()) },
	"spikes": func(r *rand.Rand) float64 { return 1 + 0.02*r.NormFloat64() + from(1, r.IntN(12), 2*r.Float64(), 0) },
	"modes":  func(r *rand.Rand) float64 { return from(1, r.IntN(5), 1.4, 1) + 0.01*r.NormFloat64() },
}

func TestNoiseIsRarelyAStep(t *testing.T) {
	t.Parallel()
	for name, noise := range noises {
		random := rand.New(rand.NewPCG(1, 2))
		for _, n := range []int{8, 30, 100} {
			found := 0
			for range 100 {
				found += len(findings(onlyJob(t, runs(n, func(_ int, r *report.Report) { setMemory(r, 500*noise(random)) }))))
			}
			if found > 2 {
				t.Errorf("%d findings in 100 series of %d runs with %s noise", found, n, name)
			}
		}
	}
}

func TestAStepShowsThroughNoise(t *testing.T) {
	t.Parallel()
	for name, least := range map[string]int{"normal": 95, "spikes": 80} {
		random := rand.New(rand.NewPCG(1, 3))
		found := 0
		for range 100 {
			at := 5 + random.IntN(21)
			job := onlyJob(t, runs(30, func(i int, r *report.Report) {
				*r.Totals.CPU = report.Millis(from(at, i, 40_000, 50_000) * noises[name](random))
			}))
			if slices.Equal(findings(job), []string{fmt.Sprint("cpu_ms c", at)}) {
				found++
			}
		}
		if found < least {
			t.Errorf("%d of 100 steps were found in %s noise", found, name)
		}
	}
}

func TestOneStepAmongThousandsOfNoisyTests(t *testing.T) {
	t.Parallel()
	kinds := []string{"normal", "wide", "spikes", "modes"}
	for _, n := range []int{12, 30} {
		random := rand.New(rand.NewPCG(1, 4))
		var c history.Collector
		for i := range n {
			r := reporttest.Run(i)
			for test := range 2000 {
				noise := noises[kinds[test%len(kinds)]]
				reporttest.AddTest(r, fmt.Sprint(test), 100*noise(random), report.Millis(1000*noise(random)))
			}
			reporttest.AddTest(r, "cart", from(n/2, i, 100, 500)*noises["normal"](random), 1000)
			c.Add("", r)
		}
		expectFindings(t, c.History("", nil).Jobs[0], fmt.Sprint("cart grew_bytes c", n/2))
	}
}
