package engine

import (
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"
	"testing"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/track/model"
	"github.com/brood/brood/procfs"
)

const smallRing = 256 << 10

func repeated(times int, script string) string {
	return fmt.Sprintf("i=0; while [ $i -lt %d ]; do %s; i=$((i+1)); done", times, script)
}

func longExecs(times, bytes int) string {
	return repeated(times, "/bin/true "+strings.Repeat("x", bytes))
}

// expectUnharmed has the quiet job run long command lines while the loud job's flood is unread. It checks that the
// quiet job loses nothing, and returns a snapshot of the loud one.
func expectUnharmed(t *testing.T, e *Engine, loud, quiet *shell, flood string) *Snapshot {
	t.Helper()
	stalled(t, e, func() {
		loud.run(t, flood)
		quiet.run(t, longExecs(2, 3000))
	})
	if s := must(quiet.Snapshot())(t); s.Lossy || len(s.Gaps) > 0 || s.CutLines > 0 {
		t.Errorf("the quiet job has losses %v, gaps %q and %d cut lines", s.Losses, s.Gaps, s.CutLines)
	}
	return must(loud.Snapshot())(t)
}

func TestAFloodCostsOnlyItsOwnJob(t *testing.T) {
	titles := testkit.Scenario(t) + " titles 50 " + strings.Repeat("x", 3000) + " >/dev/null"
	for _, flood := range []struct {
		name, script string
		cut, lossy   bool
	}{
		{"long command lines", longExecs(40, 4200), true, false},
		{"huge command lines", longExecs(30, 100_000), true, false},
		{"titles", titles, true, false},
		{"short command lines", longExecs(180, 1), false, true},
		{"forks", repeated(1000, "(:)"), false, true},
	} {
		t.Run(flood.name, func(t *testing.T) {
			e := start(t, Options{RingBytes: smallRing})
			loud, quiet := launchShell(t, e), launchShell(t, e)
			s := expectUnharmed(t, e, loud, quiet, flood.script)
			if s.CutLines > 0 != flood.cut || s.Lossy != flood.lossy {
				t.Errorf("the loud job has %d cut lines and losses %v", s.CutLines, s.Losses)
			}

			// Once the flood has been read, it no longer counts against the job's share.
			loud.run(t, longExecs(1, 30_000))
			if cut := must(loud.Snapshot())(t).CutLines - s.CutLines; cut > 0 {
				t.Errorf("%d lines were cut after the flood", cut)
			}
		})
	}
}

func TestOnAHostEachJobHasItsOwnShare(t *testing.T) {
	if !testkit.InPIDNamespace(t) {
		return
	}
	e := start(t, Options{Host: true, RingBytes: smallRing})
	adopted, outsider := newShell(t), newShell(t)
	must(0, adopted.cmd.Start())(t)
	must(0, outsider.cmd.Start())(t)
	adopted.Job = must(e.Adopt(model.Spec{}, procfs.Member{PID: adopted.cmd.Process.Pid}))(t)
	first, second := launchShell(t, e), launchShell(t, e)

	// This process is tracked too. If Go freed its memory during the flood, those records would fill the ring further.
	debug.FreeOSMemory()
	flood := longExecs(110, 4200)
	if s := expectUnharmed(t, e, first, second, flood); !s.Lossy {
		t.Error("the flood did not use up its job's share, which proves nothing")
	}
	outsider.Job = second.Job // The outsider is in no job, but expectUnharmed takes a snapshot.
	expectUnharmed(t, e, outsider, adopted, flood)
}

func TestALaunchersFloodSparesItsJob(t *testing.T) {
	for name, isHost := range map[string]bool{"host": true, "trees": false} {
		t.Run(name, func(t *testing.T) {
			if !testkit.InPIDNamespace(t) {
				return
			}
			hangup, stop := signal.NotifyContext(t.Context(), syscall.SIGHUP)
			defer stop()
			e := start(t, Options{Host: isHost, RingBytes: smallRing})
			sibling := newShell(t)
			sibling.Job = must(e.Adopt(model.Spec{}, procfs.Member{PID: os.Getpid()}))(t)
			launched := launchShell(t, e)
			must(0, sibling.cmd.Start())(t)

			if s := expectUnharmed(t, e, sibling, launched, longExecs(110, 4200)+"; kill -HUP $PPID"); !s.Lossy {
				t.Error("the flood did not use up the launcher's share, which proves nothing")
			}
			<-hangup.Done()
			if got := must(launched.Snapshot())(t).Signals; len(got) != 1 || got[0].To != model.ToLauncher {
				t.Errorf("the job has the signals %+v, want the one to its launcher", got)
			}
		})
	}
}

func TestAMarkIsNeverCut(t *testing.T) {
	brood := testkit.Brood(t)
	e := start(t, Options{RingBytes: smallRing})
	sh := launchShell(t, e)
	name := strings.Repeat("n", 1000)
	stalled(t, e, func() {
		sh.run(t, longExecs(40, 4200))
		sh.run(t, brood+" mark "+name)
	})
	if s := must(sh.Snapshot())(t); s.CutLines == 0 || len(s.Marks) != 1 || s.Marks[0].Name != name {
		t.Errorf("%d lines were cut, and the marks are %+v", s.CutLines, s.Marks)
	}
}
