package build

import (
	"math"
	"time"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/track/evidence"
	"github.com/brood/brood/internal/track/model/cpu"
)

// paces lets all entries share three strings.
var paces = map[cpu.Pace]*report.Pace{
	cpu.Starved: new(report.Starved), cpu.Busy: new(report.Busy), cpu.Waiting: new(report.Waiting),
}

var shortages = map[cpu.Cause]*report.Shortage{
	cpu.Own: new(report.OwnWork), cpu.Neighbours: new(report.Neighbours),
	cpu.Quota: new(report.Quota), cpu.Steal: new(report.Steal),
}

// millis converts a duration. It allocates in blocks, since a report can have millions of them.
func (b *builder) millis(d time.Duration) *report.Millis {
	if len(b.spareMillis) == 0 {
		b.spareMillis = make([]report.Millis, 256)
	}
	m := &b.spareMillis[0]
	b.spareMillis = b.spareMillis[1:]
	*m = report.MillisOf(max(d, 0))
	return m
}

// timing converts the time of something that has lasted for this wall time.
func (b *builder) timing(t cpu.Time, wall time.Duration) report.Timing {
	timing := report.Timing{CPU: b.millis(t.Run)}
	if pace, known := b.Pace(t, wall); known {
		timing.CPUWait, timing.Starved, timing.Pace = b.millis(t.Wait), b.millis(min(t.Starved, wall)), paces[pace]
	}
	return timing
}

func (b *builder) cpu() report.CPU {
	job := b.CPU
	c := report.CPU{Available: ptrIf(job.CPUs > 0, job.Available()), Quota: ptrIf(job.Quota > 0, job.Quota)}
	if job.Neighbours != nil {
		c.Neighbours = new(roundCPUs(*job.Neighbours))
	}
	wall := b.Duration()
	average := func(d time.Duration) *float64 { return ptrIf(wall > 0, roundCPUs(float64(d)/float64(wall))) }
	c.Used = average(job.Time.Run)
	c.Unknown, c.Incomplete = evidence.UnknownShortage(b.Snapshot), job.Incomplete
	if _, known := b.Pace(job.Time, wall); known {
		c.Wanted, c.Cause = average(job.Time.Demand()), shortages[job.Cause]
	}
	return c
}

func roundCPUs(cpus float64) float64 { return math.Round(cpus*1000) / 1000 }

func (b *builder) cpuTimeline() []report.CPUSample {
	hasWaits := b.KeepsWaits && b.CPU.Time.HasWaits()
	samples := make([]report.CPUSample, len(b.CPU.Timeline))
	for i, s := range b.CPU.Timeline {
		samples[i] = report.CPUSample{At: b.since(s.At), Used: roundCPUs(s.Used)}
		samples[i].Waiting = ptrIf(hasWaits, roundCPUs(s.Waiting))
	}
	return samples
}
