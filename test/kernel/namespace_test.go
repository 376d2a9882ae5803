package kernel

import (
	"slices"
	"testing"

	"github.com/brood/brood/internal/testkit"
)

func TestNestedPIDNamespaces(t *testing.T) {
	wantNested(runScenario(t, "nested_namespaces"))
}

func wantNested(o outcome) {
	o.t.Helper()
	o.wantExact()
	o.wantMemory()
	o.wantPeak(24 * mib)
}

// The scenario reads the same /proc as brood, so its PIDs and ticks are the ones
// that the report must have.
func TestBroodInsideNamespaces(t *testing.T) {
	pid := []string{"--pid", "--fork", "--kill-child"}
	for _, c := range []struct {
		name  string
		flags []string
	}{
		{"pid, as its init", slices.Concat(pid, []string{"--mount-proc"})},
		{"pid, two deep", slices.Concat(pid, []string{"--mount-proc", "unshare"}, pid, []string{"--mount-proc"})},
		{"pid, with the outer proc", pid},
		{"time, ahead", []string{"--time", "--fork", "--kill-child", "--boottime=987654", "--monotonic=123456"}},
		{"time, behind", []string{"--time", "--fork", "--kill-child", "--boottime=-1", "--monotonic=-1"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			options := withBPF()
			options.Wrapper = append([]string{testkit.NeedProgram(t, "unshare")}, c.flags...)
			o := start(t, options, "nested_namespaces").finish()
			wantNested(o)
			for _, p := range o.Processes {
				// The root is forked a moment before or after the job's clock starts.
				if p.Started < -500 || p.Started > o.Job.Duration {
					t.Errorf("%s started at %v ms, in a job of %v ms", p.ID, p.Started, o.Job.Duration)
				}
			}
		})
	}
}

// Finding what still runs takes /proc, and so the right PIDs for it.
func TestLeaksSeenThroughTheOuterProc(t *testing.T) {
	for _, source := range []string{"bpf", "procfs"} {
		t.Run(source, func(t *testing.T) {
			options := withSource(source, "--grace", "50ms")
			options.Wrapper = []string{testkit.NeedProgram(t, "unshare"), "--pid", "--fork", "--kill-child"}
			o := start(t, options, "daemons", "2").finish()
			o.wantCount("leaked", o.Totals.Leaked, 2)
			for _, w := range o.labelled("daemon") {
				p := o.record(w)
				if p.Now == nil {
					t.Fatalf("nothing was read from /proc for daemon %s", p.ID)
				}
				o.wantBytes("a daemon's private memory now", p.Now.PrivateBytes, w.private(), statusSlack())
			}
		})
	}
}
