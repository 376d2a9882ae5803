package kernel

import (
	"strings"
	"testing"
)

func TestProcfsKeepsOrphansInTheJob(t *testing.T) {
	o := start(t, asPlainUser(withSource("procfs", "--grace", "50ms")), "daemons", "10").finish()
	o.wantPolled()
	o.wantCount("leaked", o.Totals.Leaked, 10)
	o.wantBytes("the job's private peak", o.Totals.PeakPrivateBytes, 80*mib, 10*statusSlack())

	processes, inferred := o.byID(), 0
	for _, w := range o.labelled("daemon") {
		p := o.record(w)
		if !p.Leaked || p.Adopted || p.Parent == nil {
			t.Fatalf("daemon %s: leaked %t, adopted %t, parent %v; want a proven, leaked member", p.ID, p.Leaked, p.Adopted,
				value(p.Parent))
		}
		// Now and then a poll catches the short-lived creator.
		wantParent := w.Creator
		if p.ParentInferred {
			inferred++
			wantParent = o.selfReport("root").PID
		}
		if got := processes[*p.Parent].PID; got != wantParent {
			t.Errorf("daemon %s has parent %d (inferred: %t), want %d", p.ID, got, p.ParentInferred, wantParent)
		}
	}
	if inferred == 0 {
		t.Error("no daemon's parent is flagged as inferred")
	}
}

// The scenario ends only when its orphan has left /proc.
func TestProcfsCollectsTheOrphansThatItInherits(t *testing.T) {
	p := start(t, asPlainUser(withSource("procfs")), "abandon")
	p.awaitNote("collected")
	o := p.finish()
	o.wantPolled()
	o.wantCount("leaked", o.Totals.Leaked, 0)
	o.wantCount("zombies", len(o.Zombies), 0)
}

func TestAutoFallsBackWithOneWarning(t *testing.T) {
	o := start(t, asPlainUser(withSource("auto", "--quiet")), "creation").finish()
	o.wantPolled()
	if got := strings.Count(o.Stderr, "CAP_BPF"); got != 1 {
		t.Errorf("brood says %d times how to get BPF, want once", got)
	}
}

func TestAutoTakesBPFSilently(t *testing.T) {
	o := start(t, withSource("auto", "--quiet"), "subreaper").finish()
	o.wantExact()
	if o.Stderr != "" {
		t.Errorf("brood wrote %q", o.Stderr)
	}
}

func (o outcome) wantPolled() {
	o.t.Helper()
	if o.Source != "procfs" || o.Evidence.Complete || len(o.Evidence.Reasons) == 0 {
		o.t.Errorf("source %s, evidence %+v; want procfs, incomplete, and a reason", o.Source, o.Evidence)
	}
	if root := o.record(o.selfReport("root")); root.Parent != nil || root.Adopted || root.Exit == nil {
		o.t.Errorf("the root is %+v, want it ended, with no parent and not adopted", root)
	}
}
