package kernel

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/brood/brood/internal/testkit"
)

func TestEveryWayToMakeAProcess(t *testing.T) {
	wantCreation(runScenario(t, "creation"))
}

func wantCreation(o outcome) {
	o.t.Helper()
	o.wantExact()
	o.wantCount("processes", o.Totals.Processes, 11)
	o.wantMemory()
	o.wantPeak(40 * mib)
}

func TestSharedAddressSpaceOutlivesItsOwner(t *testing.T) {
	o := runScenario(t, "shared_address_space")
	o.wantExact()
	o.wantMemory()
	o.wantPeak(56 * mib)
}

func TestFailedExec(t *testing.T) {
	notAProgram := filepath.Join(testkit.TempDir(t), "not-a-program")
	check(t, os.WriteFile(notAProgram, []byte("\x7fELF, but no more of it"), 0o755))
	o := runScenario(t, "failed_exec", notAProgram)
	o.wantExact()
	o.wantMemory("survivor")
	o.wantPeak(32 * mib)
	got, want := o.record(o.selfReport("survivor")), o.record(o.selfReport("root"))
	if got.Executable != want.Executable || got.Name != want.Name {
		t.Errorf("after failed execs the program is %+v, want still %+v", got.Program, want.Program)
	}
}

func TestPeakStartsAgainAtExec(t *testing.T) {
	o := runScenario(t, "shrinking_exec")
	o.wantExact()
	o.wantMemory()
	shrunk := o.selfReport("shrunk")
	o.wantBytes("the private peak after exec", o.record(shrunk).PeakPrivateBytes, shrunk.private(), processSlack)
	o.wantPeak(64 * mib)
}

func TestCodesAndSignals(t *testing.T) {
	o := runScenario(t, "endings")
	o.wantExact()
	o.wantMemory()
	for _, w := range o.finalSelfReports() {
		if killed := value(o.exit(w).OOMKilled); killed != false {
			t.Errorf("oom_killed is %v after signal %d, want false", killed, w.Signal)
		}
	}
	o.wantCount("crashes outside a browser", o.Totals.Crashed, 0)
}
