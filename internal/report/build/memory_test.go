package build

import (
	"strings"
	"testing"

	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/gate"
	"github.com/brood/brood/internal/track/engine"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model"
	"github.com/brood/brood/internal/track/model/memory"
)

// snapshotWith returns a job whose memory peaked at 60 bytes, half of them shared.
func snapshotWith(sampling *engine.Sampling) *engine.Snapshot {
	root := event.ID{PID: 7}
	return &engine.Snapshot{Source: engine.BPF, Sampling: sampling, Snapshot: model.Snapshot{
		Root: root, Total: 1, Processes: []model.Process{{ID: root, Program: new(program.Program), Ended: true}},
		Peak:         memory.Peak{Known: true, Sums: memory.Sums{Private: 40, Upper: 50, Shared: 30, Memory: 60}},
		AtMemoryPeak: []memory.Holder{{Process: root, Private: 25}}, SharedAtMemoryPeak: 30,
	}}
}

func TestMaxMemoryPassesOnlyOnWhatTheSnapshotProves(t *testing.T) {
	for name, c := range map[string]struct {
		sampling *engine.Sampling
		method   report.Method
		want     report.Verdict
	}{
		"counted":        {nil, report.Counted, report.Passed},
		"sampled":        {&engine.Sampling{SharedKnown: true}, report.Sampled, report.Unproven},
		"shared unknown": {&engine.Sampling{Unreadable: 1}, report.Sampled, report.Unproven},
	} {
		r := Report(snapshotWith(c.sampling))
		gate.Limits{MaxMemory: new(uint64(1 << 30))}.Judge(r)
		if r.Resolution.Memory != c.method || r.Gates[0].Verdict != c.want ||
			(r.Totals.SharedBytes != nil) != (c.sampling == nil) {
			t.Errorf("%s: %s, %+v, %+v", name, r.Resolution.Memory, r.Gates[0], r.Totals)
		}
		unread := strings.Contains(strings.Join(r.Warnings, "\n"), "may not read the PSS of 1 process")
		if unknown := name == "shared unknown"; unread != unknown || r.HasMemory() == unknown {
			t.Errorf("%s: the peak is known: %v, with the warnings %q", name, r.HasMemory(), r.Warnings)
		}
	}
}

func TestThePartsAddUpToThePeak(t *testing.T) {
	for _, shared := range []uint64{0, 30, 50, 70} {
		s := snapshotWith(nil)
		s.SharedAtMemoryPeak = shared
		var sum uint64
		parts := Report(s).AtMemoryPeak
		for _, part := range parts {
			sum += min(part.PrivateBytes, 100) + part.SharedBytes
		}
		if sum != s.Peak.Memory {
			t.Errorf("with %d shared, the parts are %+v", shared, parts)
		}
	}
}
