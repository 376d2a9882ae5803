package tracker

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/track/engine"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model"
	"github.com/brood/brood/internal/track/model/cpu"
	"github.com/brood/brood/internal/track/model/memory"
)

// These structs must not gain fields, because users' programs may write them without keys, or compare them.
var (
	_ = Memory{1, 2} == Memory{}
	_ = Browser{ID{}, 1, nil} == Browser{}
	_ = Options{true, true, 1} == Options{}
	_ = Snapshot{true, nil, nil, 1, nil, nil, nil}
)

func TestUsageLeavesTheUnknownNil(t *testing.T) {
	peak := memory.Peak{Known: true, Sums: memory.Sums{Private: 40, Upper: 50, Shared: 30, Memory: 60}}
	peaks := Peaks{Memory: 60, Private: 40, Shared: 30}
	root := event.ID{PID: 7}
	browsers := map[ID]Peaks{{root}: peaks}
	sampling := &engine.Sampling{SharedKnown: true}
	for name, c := range map[string]struct {
		peak     memory.Peak
		sampling *engine.Sampling
		want     Usage
	}{
		"counted":        {peak, nil, Usage{Peak: &peaks, Shared: new(uint64(5)), Browsers: browsers}},
		"sampled":        {peak, sampling, Usage{Sampled: true, Peak: &peaks, Browsers: browsers}},
		"shared unknown": {peak, &engine.Sampling{}, Usage{Sampled: true, Browsers: map[ID]Peaks{}}},
		"not measured":   {memory.Peak{}, nil, Usage{Browsers: map[ID]Peaks{}}},
	} {
		got := usageOf(&engine.Snapshot{
			Source: engine.BPF, Sampling: c.sampling,
			Snapshot: model.Snapshot{Peak: c.peak, Shared: 5, Browsers: []model.Browser{{Root: root, Peak: c.peak}, {}}},
		})
		c.want.Complete = true
		if diff := cmp.Diff(&c.want, got, cmpopts.IgnoreFields(Usage{}, "Lower", "Upper", "Doubts")); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
		switch {
		case (got.Lower != nil) != c.peak.Known, got.Lower != nil && *got.Lower > 60:
			t.Errorf("%s: the lower end is wrong in %+v", name, got)
		case (got.Upper != nil) != (name == "counted"), got.Upper != nil && *got.Upper < 60:
			t.Errorf("%s: the upper end is wrong in %+v", name, got)
		case (len(got.Doubts) > 0) != got.Sampled:
			t.Errorf("%s: the doubts are %q", name, got.Doubts)
		}
	}
}

func TestNowCountsEachProcessInFull(t *testing.T) {
	reading := engine.Reading{RSS: new(uint64(9)), Private: new(uint64(8)), PrivatePSS: new(uint64(4))}
	from := &engine.Snapshot{Readings: map[event.ID]engine.Reading{}}
	for _, id := range []event.ID{{PID: 1}, {PID: 2}} {
		from.Processes = append(from.Processes, model.Process{ID: id, Program: new(program.Program)})
		from.Readings[id] = reading
	}
	if now := snapshotOf(from).Now; *now != (Memory{RSS: 18, Private: 16}) {
		t.Errorf("now is %+v", *now)
	}
}

func TestWaitsThatTheKernelDoesNotKeepAreNil(t *testing.T) {
	root := event.ID{PID: 7}
	used := cpu.Time{Usage: cpu.Usage{Run: time.Second, Wait: 3 * time.Second}, Starved: 3 * time.Second}
	from := &engine.Snapshot{Snapshot: model.Snapshot{
		Ended:     event.Time(4 * time.Second),
		CPU:       model.JobCPU{Time: used, Verdict: cpu.Verdict{Limit: cpu.Limit{CPUs: 2, Quota: 0.25}, Cause: cpu.Quota}},
		Processes: []model.Process{{ID: root, Program: new(program.Program), Time: used, Timed: true}},
		Browsers:  []model.Browser{{Root: root, Time: used}},
	}}
	for _, from.KeepsWaits = range []bool{true, false} {
		timing := Timing{CPU: time.Second}
		cpus := CPUs{Available: new(0.25), Quota: new(0.25), Used: new(0.25), Unknown: "this kernel keeps no waiting time"}
		if from.KeepsWaits {
			timing.Waits = &Waits{Total: 3 * time.Second, Starved: 3 * time.Second, Pace: Starved}
			cpus.Wanted, cpus.Cause, cpus.Unknown = new(1.0), Quota, ""
		}
		var got Usage
		got.addTimes(from)
		want := Usage{Duration: 4 * time.Second, Time: timing, BrowserTimes: map[ID]Timing{{root}: timing}, CPUs: cpus}
		diff := cmp.Diff(want, got) + cmp.Diff(timing.Waits, snapshotOf(from).Processes[0].Waits)
		if diff != "" {
			t.Errorf("with KeepsWaits %t (-want +got):\n%s", from.KeepsWaits, diff)
		}
	}
}
