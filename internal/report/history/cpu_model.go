package history

import (
	"fmt"
	"maps"
	"slices"

	"github.com/brood/brood/internal/report"
)

// A model of CPU is no part of a setup. A fleet mixes models at random, so few runs of several shards would match.
// The mix is noise, and only a lasting change of it looks like a step.

// minChangeOfMix is the share of the reports that must have changed their model.
const minChangeOfMix = 0.5

// modelFilter removes the rises of time that a move to other CPUs can explain.
type modelFilter struct {
	timeline []*run
	// doubt is set once a rise has been removed.
	doubt string
}

func (m *modelFilter) filter(found []finding) []finding {
	if i := slices.IndexFunc(found, m.explains); i >= 0 {
		before, after := m.mix(found[i].runsBefore), m.mix(found[i].runsAfter)
		m.doubt = fmt.Sprintf("times rose as the runners' CPUs changed from %s to %s, which may hide a step",
			mostGained(after, before), mostGained(before, after))
	}
	return slices.DeleteFunc(found, m.explains)
}

func (m *modelFilter) explains(f finding) bool {
	if f.Figure.IsMemory() || f.After > report.MaxSpeedRatio*f.Before {
		return false
	}
	before, after := m.mix(f.runsBefore), m.mix(f.runsAfter)
	var changed float64
	for model, share := range after {
		changed += max(share-before[model], 0)
	}
	return len(before) > 0 && changed >= minChangeOfMix
}

// mix returns each model's share of the reports that name one.
func (m *modelFilter) mix(runs []int) map[string]float64 {
	shares := map[string]float64{}
	var known float64
	for _, position := range runs {
		for _, e := range m.timeline[position].shards {
			if e.cpuModel != "" {
				shares[e.cpuModel]++
				known++
			}
		}
	}
	for model := range shares {
		shares[model] /= known
	}
	return shares
}

// mostGained returns the model whose share has grown the most.
func mostGained(from, to map[string]float64) (most string) {
	for _, model := range slices.Sorted(maps.Keys(to)) {
		if to[model]-from[model] > to[most]-from[most] {
			most = model
		}
	}
	return most
}
