package model

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/brood/brood/internal/track/event"
)

// Any process of a job can send any message at any time. The figures must stay within what the job has held.
func TestMarksStayWithinThePeakWhateverHappens(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		size := func() uint64 { return random.Uint64N(100) * mib }
		s := newSuite()
		live := []event.ID{s.worker}
		hasObjects := seed%2 == 0
		for range 150 {
			i := random.IntN(len(live))
			p, sender := live[i], live[random.IntN(min(len(live), 2))]
			switch random.IntN(12) {
			case 0:
				live = append(live, s.fork(p))
			case 1:
				s.exec(p, "helper")
			case 2:
				if i > 0 {
					s.exit(p)
					live = append(live[:i], live[i+1:]...)
				}
			case 3, 4:
				s.send(sender, event.BeginTest, fmt.Sprint(random.IntN(20)))
			case 5:
				s.send(sender, []event.Verb{event.End, event.Discard, event.Conclude}[random.IntN(3)], "")
			case 6:
				s.send(sender, event.Collected, fmt.Sprint(random.IntN(3), size()))
			case 7:
				if hasObjects {
					s.send(sender, event.Objects, fmt.Sprint(size(), size(), size(), size()))
				}
			case 8:
				s.job.Snapshot(s.tick())
			default:
				s.resize(p, size())
			}
		}
		for _, m := range s.end() {
			limit := m.Peak.Memory
			if hasObjects {
				limit += 200 * mib
			}
			if m.Grew > m.Peak.Memory || m.Kept.Bytes > limit {
				t.Fatalf("seed %d: %q has %+v, with a peak of %d", seed, m.Name, m.Growth, m.Peak.Memory)
			}
		}
	}
}
