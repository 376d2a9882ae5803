package page

import (
	"cmp"
	"maps"
	"slices"

	"github.com/brood/brood/internal/browser"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/view/digest"
)

// chartData is what chart.js draws. Times are in milliseconds.
type chartData struct {
	At     []report.Millis `json:"at"`
	Total  []uint64        `json:"total"`
	Series []series        `json:"series"`
	Peak   *uint64         `json:"peak"`
	PeakAt *report.Millis  `json:"peakAt"`
	Limits []limit         `json:"limits"`
	// Marks are heaviest first.
	Marks []span `json:"marks"`
}

// series is a band of the chart: the private memory of a role, or all shared memory.
type series struct {
	Role  string   `json:"role"`
	Bytes []uint64 `json:"bytes"`
}

type limit struct {
	Name  string `json:"name"`
	Bytes uint64 `json:"bytes"`
}

type span struct {
	Name string        `json:"name"`
	From report.Millis `json:"from"`
	To   report.Millis `json:"to"`
}

func (p *page) chartData() chartData {
	r := p.r
	c := chartData{At: []report.Millis{}, Peak: r.Totals.PeakPrivateBytes, PeakAt: r.Totals.PeakAt, Limits: []limit{}, Marks: []span{}}
	samples := slices.SortedStableFunc(slices.Values(r.Timeline), func(a, b report.Sample) int { return cmp.Compare(a.At, b.At) })
	withShared := digest.ChartsShared(r)
	if withShared {
		c.Peak, c.PeakAt = r.Headline()
	}
	byRole := map[string][]uint64{}
	for i, sample := range samples {
		c.At, c.Total = append(c.At, sample.At), append(c.Total, sample.PrivateBytes)
		rest := sample.PrivateBytes
		put := func(role string, size uint64) {
			if size == 0 {
				return
			}
			if byRole[role] == nil {
				byRole[role] = make([]uint64, len(samples))
			}
			byRole[role][i] = size
			rest -= min(rest, size)
		}
		for role := browser.Browser; int(role) < browser.Roles; role++ {
			put(role.String(), sample.ByRole[role.String()])
		}
		put("other", rest)
		if withShared {
			put("shared", *sample.SharedBytes)
			c.Total[i] += *sample.SharedBytes
		}
	}
	// The steady roles lie at the bottom, so that the renderers' shape shows.
	// Shared memory lies on top, so that private memory can be read off the axis.
	order := []string{"other", "driver", "helper", "crashpad", "zygote", "browser", "utility", "gpu", "extension", "renderer", "shared"}
	for _, role := range slices.SortedFunc(maps.Keys(byRole), func(a, b string) int { return slices.Index(order, a) - slices.Index(order, b) }) {
		c.Series = append(c.Series, series{role, byRole[role]})
	}
	if size := digest.Limit(r); size != nil {
		c.Limits = append(c.Limits, limit{"cgroup limit", *size})
	}
	if stopped := r.Job.Stopped; stopped != nil && stopped.LevelBytes != nil {
		c.Limits = append(c.Limits, limit{"--stop-at", *stopped.LevelBytes})
	}
	for _, name := range []string{"max-memory", "max-peak"} {
		if i := slices.IndexFunc(r.Gates, func(g report.Gate) bool { return g.Name == name }); i >= 0 {
			c.Limits = append(c.Limits, limit{"--" + name, r.Gates[i].Limit})
		}
	}
	for _, mark := range r.RankedMarks() {
		c.Marks = append(c.Marks, span{visible(mark.Name), mark.Started, mark.Ended})
	}
	return c
}
