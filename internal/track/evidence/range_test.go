package evidence

import (
	"strings"
	"testing"

	"github.com/brood/brood/internal/track/engine"
	"github.com/brood/brood/internal/track/model/memory"
)

const mib = 1 << 20

func TestPeakRange(t *testing.T) {
	daemon := func(growth *uint64) func(*engine.Snapshot) {
		return func(s *engine.Snapshot) { s.Daemons = []engine.Daemon{{PID: 7, Name: "node", Growth: growth}} }
	}
	for name, c := range map[string]struct {
		change func(*engine.Snapshot)
		// ends is in MiB, and doubts has a part of each.
		ends   string
		doubts []string
	}{
		"an ordinary job": {func(*engine.Snapshot) {}, "498 MiB to 502 MiB", nil},
		"a small daemon":  {daemon(new(uint64(3 * mib))), "498 MiB to 505 MiB", nil},
		"a large daemon":  {daemon(new(uint64(300 * mib))), "498 MiB to 802 MiB", []string{"node (pid 7)"}},
		"an ended daemon": {daemon(nil), "498 MiB upwards", []string{"node (pid 7)"}},
		"a known daemon": {
			func(s *engine.Snapshot) { s.DaemonClients = []string{"gradle"} }, "498 MiB upwards", []string{"ran gradle"},
		},
		"lost events": {func(s *engine.Snapshot) { s.Lossy = true }, "200 MiB upwards", []string{"incomplete"}},
		"samples": {
			func(s *engine.Snapshot) { s.Sampling = &engine.Sampling{} }, "200 MiB upwards", []string{"only sampled"},
		},
		"two causes, of which the larger comes first": {
			func(s *engine.Snapshot) {
				s.Range.Lower, s.Range.Upper = 448*mib, 602*mib
				s.Range.Doubts.Lazy, s.Range.Doubts.Unnamed = 50*mib, 100*mib
			},
			"448 MiB to 602 MiB", []string{"100 MiB of shared memory were in more files", "50.0 MiB were given back"},
		},
	} {
		s := &engine.Snapshot{Source: engine.BPF}
		s.Peak.Memory = 500 * mib
		s.Range = memory.Range{Lower: 498 * mib, Upper: 502 * mib, Proven: 200 * mib, Doubts: memory.Doubts{Steps: 4 * mib}}
		c.change(s)
		got := PeakRange(s)
		if got.String() != c.ends || got.Best != 500*mib || len(got.Doubts) != len(c.doubts) {
			t.Errorf("%s: the range is %s %q, want %s %q", name, got, got.Doubts, c.ends, c.doubts)
			continue
		}
		for i, part := range c.doubts {
			if !strings.Contains(got.Doubts[i], part) {
				t.Errorf("%s: the doubt %q lacks %q", name, got.Doubts[i], part)
			}
		}
	}
}
