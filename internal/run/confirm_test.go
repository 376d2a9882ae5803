package run

import (
	"os"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/build"
)

func TestDriftAloneIsNeverOverALevel(t *testing.T) {
	const gib = 1 << 30
	self := build.ReadRoot(os.Getpid())
	self.Now = &report.Now{Memory: report.Memory{PrivateBytes: new(uint64(1 << 20))}}
	drifted := &report.Report{
		Processes: []report.Process{*self},
		Timeline:  []report.Sample{{PrivateBytes: 8 * gib, SharedBytes: new(uint64(8 * gib))}},
	}
	var grown uint64
	// The growth of anonymous memory comes from processes outside the job.
	g := growth{anonymous: func() uint64 { return 8 * gib }, shared: func() uint64 { return grown }}
	if g.confirm(t.Context(), drifted, 4*gib) {
		t.Error("sums that neither /proc nor the cgroup confirm were accepted")
	}
	grown = 5 * gib
	if !g.confirm(t.Context(), drifted, 4*gib) {
		t.Error("shared memory that the cgroup confirms was not accepted")
	}
	drifted.Timeline[0].SharedBytes = new(uint64(0))
	if g.confirm(t.Context(), drifted, 4*gib) {
		t.Error("other processes' shared memory was counted for the job")
	}
}
