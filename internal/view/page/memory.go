package page

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/internal/view/digest"
)

// memoryChart is what memory.js draws. It has no series if there is nothing to draw.
type memoryChart struct {
	At     []report.Millis `json:"at"`
	Total  []uint64        `json:"total"`
	Series []series        `json:"series"`
	Peak   *uint64         `json:"peak"`
	PeakAt *report.Millis  `json:"peakAt"`
	Limits []limit         `json:"limits"`
}

// series is a band of the chart: the private memory of a role or a label, or all shared memory.
type series struct {
	Name string `json:"name"`
	// Colour names a variable of the style sheet.
	Colour string   `json:"colour"`
	Bytes  []uint64 `json:"bytes"`
}

type limit struct {
	Name  string `json:"name"`
	Bytes uint64 `json:"bytes"`
}

// labelColours is how many colours the style sheet has for labels.
const labelColours = 8

// roleOrder has the roles whose memory varies least at the bottom, so that the renderers' shape shows.
var roleOrder = []string{
	"driver", "helper", "crashpad", "zygote", "browser", "utility", "gpu", "extension", "renderer",
}

// bands returns the series from the bottom up. Shared memory is on top, so that
// private memory can be read off the axis.
func bands(samples []report.Sample, withShared bool) []series {
	rest := make([]uint64, len(samples))
	peaks := map[string]uint64{}
	for i, sample := range samples {
		rest[i] = sample.PrivateBytes
		for label, size := range sample.ByLabel {
			peaks[label] = max(peaks[label], size)
		}
	}
	all := []series{{Name: "other", Colour: "other", Bytes: rest}}
	add := func(name, colour string, size func(report.Sample) uint64) {
		band := series{Name: text.Safe(name), Colour: colour, Bytes: make([]uint64, len(samples))}
		for i, sample := range samples {
			band.Bytes[i] = size(sample)
			if colour != "shared" {
				rest[i] -= min(rest[i], band.Bytes[i])
			}
		}
		all = append(all, band)
	}
	labels := slices.Sorted(maps.Keys(peaks))
	slices.SortStableFunc(labels, func(a, b string) int { return cmp.Compare(peaks[b], peaks[a]) })
	for i, label := range slices.Backward(labels[:min(len(labels), labelColours)]) {
		add(label, fmt.Sprint("label", i), func(s report.Sample) uint64 { return s.ByLabel[label] })
	}
	for _, role := range roleOrder {
		add(role, role, func(s report.Sample) uint64 { return s.ByRole[role] })
	}
	if withShared {
		add("shared", "shared", func(s report.Sample) uint64 { return *s.SharedBytes })
	}
	return slices.DeleteFunc(all, func(s series) bool { return len(s.Bytes) == 0 || slices.Max(s.Bytes) == 0 })
}

func newMemoryChart(r *report.Report) *memoryChart {
	c := &memoryChart{At: []report.Millis{}, Limits: []limit{}}
	c.Peak, c.PeakAt = r.Totals.PeakPrivateBytes, r.Totals.PeakAt
	samples := slices.Clone(r.Timeline)
	slices.SortStableFunc(samples, func(a, b report.Sample) int { return cmp.Compare(a.At, b.At) })
	withShared := digest.ChartsShared(r)
	if withShared {
		c.Peak, c.PeakAt = r.Headline()
	}
	c.Series = bands(samples, withShared)
	for i, sample := range samples {
		c.At = append(c.At, sample.At)
		c.Total = append(c.Total, sample.PrivateBytes)
		if withShared {
			c.Total[i] += *sample.SharedBytes
		}
	}
	if size := digest.Limit(r); size != nil {
		c.Limits = append(c.Limits, limit{"cgroup limit", *size})
	}
	if stopped := r.Job.Stopped; stopped != nil && stopped.LevelBytes != nil {
		c.Limits = append(c.Limits, limit{"--stop-at", *stopped.LevelBytes})
	}
	if i := slices.IndexFunc(r.Gates, func(g report.Gate) bool { return g.Name == "max-memory" }); i >= 0 {
		c.Limits = append(c.Limits, limit{"--max-memory", r.Gates[i].Limit})
	}
	return c
}
