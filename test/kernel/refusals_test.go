package kernel

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
)

// wantLimits takes the resource and the detail of each refusal by the label of its process. It returns the refusals.
func (o outcome) wantLimits(want map[string]string) map[string]report.Refusal {
	o.t.Helper()
	if o.Limits == nil {
		o.t.Fatal("the limits were not watched")
	}
	labels := map[string]string{}
	for _, w := range o.selfReports {
		labels[o.record(w).ID] = w.Label
	}
	got := map[string]string{}
	refusals := map[string]report.Refusal{}
	for _, r := range o.Limits {
		got[labels[r.Process]] += string(r.Resource) + ": " + r.Detail
		refusals[labels[r.Process]] = r
	}
	if diff := cmp.Diff(want, got); diff != "" {
		o.t.Fatalf("the limits (-want +got):\n%s", diff)
	}
	return refusals
}

func wantUsedMost(t *testing.T, r report.Refusal, want report.Use) {
	t.Helper()
	if r.Mark == nil || *r.Mark != "victim" || r.UsedMost == nil || *r.UsedMost != want {
		t.Errorf("the refusal is %+v, and most was used by %+v", r, r.UsedMost)
	}
}

func TestRefusalsNameTheirLimits(t *testing.T) {
	o := runScenario(t, "limits")
	refusals := o.wantLimits(map[string]string{
		"files": "files: ulimit -n is 300", "threads": "processes: ulimit -u is 1",
		"data": "memory: ulimit -d is 64.0 MiB", "addresses": "memory: ulimit -v is 128 MiB",
		"reservation": "memory: ulimit -v is 128 MiB",
	})
	o.wantComplete()
	o.wantDeaths(nil)
	o.wantCount("refused descriptors", refusals["files"].Count, 50000)
	wantUsedMost(t, refusals["files"], report.Use{Mark: "leaky", Amount: 200})
}

func TestProbesAreNoRefusals(t *testing.T) {
	runScenario(t, "probes").wantLimits(map[string]string{})
}

func TestRefusalsOfAFullDiskNameItsMountPoint(t *testing.T) {
	if !testkit.InPIDNamespace(t) {
		return
	}
	dir := t.TempDir()
	check(t, unix.Mount("tmpfs", dir, "tmpfs", 0, "size=1m,nr_inodes=8"))
	defer func() { check(t, unix.Unmount(dir, unix.MNT_DETACH)) }()
	full := "disk: " + dir + " is full (1.00 MiB)"
	runScenario(t, "full_disk", dir).wantLimits(map[string]string{
		"mapped": full, "written": full, "inodes": "disk: " + dir + " has no inodes left",
	})
}

func TestRefusalsAreUnknownUnderPolling(t *testing.T) {
	if o := start(t, withSource("procfs"), "probes").finish(); o.Limits != nil {
		t.Errorf("the limits are %v", o.Limits)
	}
}
