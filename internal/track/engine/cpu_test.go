package engine

import (
	"testing"
	"time"

	"github.com/brood/brood/internal/testkit"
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

// From Linux 6.16 the exit event comes before the process frees its memory.
func TestAClosedJobHasTheCPUTimeOfAMemberThatWasStillExiting(t *testing.T) {
	sh := launchShell(t, start(t, Options{}))
	sh.run(t, "exec "+testkit.Scenario(t)+" hold 64 0 <&3")
	must(0, sh.release.Close())(t)
	for !isClosed(sh.RootEnded()) {
		must(0, sh.Sync())(t)
	}
	got := must(sh.Close(nil))(t).CPU.Time.Run

	sh.end()
	if want := sh.cmd.ProcessState.UserTime() + sh.cmd.ProcessState.SystemTime(); got < want*98/100 {
		t.Errorf("the job used %v of CPU, and wait reports %v", got, want)
	}
}
