package engine

import (
	"testing"
	"time"
)

func TestWaitsAreUnknownWhereTheKernelKeepsNone(t *testing.T) {
	for _, source := range []Source{BPF, Procfs} {
		for _, without := range []bool{false, true} {
			sh := launchShell(t, start(t, Options{Source: source, WithoutWaits: without}))
			s := must(sh.Snapshot())(t)
			if _, known := s.Pace(s.CPU.Time, time.Second); known == without || s.CPU.Time.Run == 0 {
				t.Errorf("%s, without waits %v: the pace is known %v, and the time is %+v", source, without, known, s.CPU.Time)
			}
		}
	}
}
