package otlp

import (
	"cmp"
	"slices"

	metricspb "go.opentelemetry.io/proto/slim/otlp/metrics/v1"

	"github.com/brood/brood/internal/report"
)

// Metrics returns the job's figures as gauges, each with one point at the job's end.
//
// A counter or a histogram needs one writer that lives on, and jobs are many and short. Points of a gauge need no
// state: a database counts and adds them over time, and a report that is sent again only repeats its points.
// Nothing here names a run, a commit, a branch or a host, so a series lasts as long as the job's name.
func Metrics(r *report.Report, opts Options) *metricspb.ResourceMetrics {
	ci := cmp.Or(r.Job.CI, &report.CI{})
	labels := jobLabels(r)
	labels.addString("brood.project", project(ci))
	labels.addString("cicd.pipeline.name", ci.Pipeline)

	scope := &metricspb.ScopeMetrics{Scope: Scope(r)}
	for _, f := range figures(r) {
		point := &metricspb.NumberDataPoint{Attributes: labels, TimeUnixNano: unixNano(r, r.Job.Duration)}
		if f.integer != nil {
			point.Value = &metricspb.NumberDataPoint_AsInt{AsInt: *f.integer}
		} else {
			point.Value = &metricspb.NumberDataPoint_AsDouble{AsDouble: *f.double}
		}
		scope.Metrics = append(scope.Metrics, &metricspb.Metric{
			Name: f.name, Unit: f.unit,
			Data: &metricspb.Metric_Gauge{Gauge: &metricspb.Gauge{DataPoints: []*metricspb.NumberDataPoint{point}}},
		})
	}
	return &metricspb.ResourceMetrics{Resource: opts.resource(nil), ScopeMetrics: []*metricspb.ScopeMetrics{scope}}
}

// figure has at most one of its two values.
type figure struct {
	name, unit string
	integer    *int64
	double     *float64
}

// figures returns those of the job's figures that are known.
func figures(r *report.Report) []figure {
	t := &r.Totals
	var incomplete int64
	if !r.Evidence.Complete || r.Job.Open {
		incomplete = 1
	}
	var duration *report.Millis
	if r.Job.Duration > 0 {
		duration = &r.Job.Duration
	}
	var leaked, oomKills *int
	if t.Processes > 0 && !r.Job.Open {
		leaked = &t.Leaked
	}
	if t.Deaths != nil || t.OOMKilled > 0 {
		oomKills = &t.OOMKilled
	}
	all := slices.Concat(memoryFigures(r), testFigures(r), []figure{
		{name: "brood.job.runs", unit: "{run}", integer: new(int64(1))},
		{name: "brood.job.incomplete_runs", unit: "{run}", integer: &incomplete},
		{name: "brood.job.duration", unit: "s", double: seconds(duration)},
		{name: "brood.job.cpu.time", unit: "s", double: seconds(t.CPU)},
		{name: "brood.job.cpu.wait_time", unit: "s", double: seconds(t.CPUWait)},
		{name: "brood.job.cpu.starved_time", unit: "s", double: seconds(t.Starved)},
		{name: "brood.job.cpu.available", unit: "{cpu}", double: r.CPU.Available},
		{name: "brood.job.cpu.wanted", unit: "{cpu}", double: r.CPU.Wanted},
		{name: "brood.job.processes", unit: "{process}", integer: positive(t.Processes)},
		{name: "brood.job.leaked_processes", unit: "{process}", integer: signed(leaked)},
		{name: "brood.job.deaths", unit: "{process}", integer: signed(t.Deaths)},
		{name: "brood.job.oom_kills", unit: "{process}", integer: signed(oomKills)},
	})
	return slices.DeleteFunc(all, func(f figure) bool { return f.integer == nil && f.double == nil })
}

func memoryFigures(r *report.Report) []figure {
	peak, _ := r.Headline()
	var lower, upper *uint64
	if bounds := r.PeakRange(); bounds != nil {
		lower = &bounds.Lower
		upper = bounds.Upper
	}
	// A query cannot divide one run's points by each other, since it sees only sums and extremes over time.
	var share *float64
	if room := r.Host.RoomBytes; peak != nil && room != nil && *room > 0 {
		share = new(float64(*peak) / float64(*room))
	}
	return []figure{
		{name: "brood.job.memory.peak", unit: "By", integer: signed(peak)},
		{name: "brood.job.memory.peak_lower", unit: "By", integer: signed(lower)},
		{name: "brood.job.memory.peak_upper", unit: "By", integer: signed(upper)},
		{name: "brood.job.memory.room", unit: "By", integer: signed(r.Host.RoomBytes)},
		{name: "brood.job.memory.utilization", unit: "1", double: share},
	}
}

// testFigures has nothing for a job without marked tests, which may have run any number.
func testFigures(r *report.Report) []figure {
	var tests, withOutcome int
	var failed, flaky int64
	for i := range r.Marks {
		m := &r.Marks[i]
		if m.Kind != report.TestMark {
			continue
		}
		tests++
		outcome := m.Outcome()
		if outcome == nil {
			continue
		}
		withOutcome++
		if *outcome == report.TestFailed {
			failed++
		} else if *outcome == report.TestPassed && m.Retries != nil && *m.Retries > 0 {
			flaky++
		}
	}
	list := []figure{{name: "brood.job.tests", unit: "{test}", integer: positive(tests)}}
	if withOutcome == 0 {
		return list
	}
	return append(list,
		figure{name: "brood.job.failed_tests", unit: "{test}", integer: &failed},
		figure{name: "brood.job.flaky_tests", unit: "{test}", integer: &flaky})
}
