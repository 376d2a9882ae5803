//go:build browsers

package harness_test

import (
	"testing"

	"github.com/brood/brood/internal/testkit"
)

func TestEachProcessOfNextestIsAMark(t *testing.T) {
	t.Parallel()
	testkit.NeedProgram(t, "cargo-nextest")
	const run = "cargo nextest run --offline "
	result := runScript(t, "rust", "bpf", run)
	wantTries(t, result.Report, map[string]string{
		"shop > cart::holds": "passed",
		"shop > cart::fails": "failed failed, 1 retried",
		"shop > cart::flaky": "failed passed, 1 retried",
		"shop > cart::hangs": "failed",
		"checkout > pays":    "passed",
	})
	wantGrowth(t, result.Report, "shop > cart::holds", 100)
	wantWholeCPU(t, result.Report, "checkout > pays")
	wantGrowth(t, runScript(t, "rust", "procfs", run+"--lib holds").Report, "shop > cart::holds", 100)
}
