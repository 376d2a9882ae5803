package kernel

import "testing"

func TestThreadsEndAtOnce(t *testing.T) {
	o := runScenario(t, "thread_race", "40")
	o.wantExact()
	o.wantMemory()
	o.wantPeak(4 * mib)
}

func TestLeaderEndsFirst(t *testing.T) {
	o := runScenario(t, "leader_first")
	o.wantExact()
	o.wantMemory()
	o.wantPeak(32 * mib)
}

func TestCodeWithoutGroupExitIsWhatWaitSays(t *testing.T) {
	o := runScenario(t, "no_group_exit")
	o.wantComplete()
	o.wantCount("processes", len(o.Processes), 2)
	for _, p := range o.Processes {
		if want := o.selfReport("root").Code; p.Exit == nil || value(p.Exit.Code) != want {
			t.Errorf("%s ended with %+v, want code %d", p.ID, p.Exit, want)
		}
	}
}

func TestExecFromAThread(t *testing.T) {
	o := runScenario(t, "thread_exec")
	o.wantExact()
	o.wantMemory()
	o.wantPeak(32 * mib)
}
