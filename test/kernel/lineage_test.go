package kernel

import "testing"

func TestSubreaperChangesNoParent(t *testing.T) {
	runScenario(t, "subreaper").wantExact()
}

func TestDoubleForkedDaemonsLeak(t *testing.T) {
	o := start(t, withBPF("--grace", "50ms"), "daemons", "3").finish()
	o.wantExact()
	o.wantCount("leaked", o.Totals.Leaked, 3)
	o.wantPeak(24 * mib)
	for _, w := range o.labelled("daemon") {
		p := o.record(w)
		if p.Exit != nil {
			t.Errorf("daemon %s still runs, but has the exit %+v", p.ID, p.Exit)
		}
		o.wantBytes("a running daemon's private peak", p.PeakPrivateBytes, w.private(), processSlack)
	}
}

func TestPIDReuse(t *testing.T) {
	o := runScenario(t, "pid_reuse", "30")
	o.wantExact()
	// PID and start tick cannot tell the holders apart, but their codes can.
	processes, children := o.byID(), 0
	for _, p := range o.Processes {
		if p.Parent == nil || *p.Parent == o.Job.Root || p.Exit == nil {
			continue
		}
		children++
		if holder := processes[*p.Parent]; holder.Exit == nil || value(holder.Exit.Code) != value(p.Exit.Code) {
			t.Errorf("%s hangs from %s, another holder of its creator's PID", p.ID, holder.ID)
		}
	}
	o.wantCount("children of holders", children, 30)
}
