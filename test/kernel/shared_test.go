package kernel

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
)

// tmpfsPath returns a name in tmpfs, which is removed when the test ends.
func tmpfsPath(t *testing.T) string {
	dir, err := os.MkdirTemp("/dev/shm", "brood-test")
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	return filepath.Join(dir, "file")
}

func (o outcome) wantSharedLeft(want uint64) {
	o.t.Helper()
	o.wantBytes("the shared memory that is left", o.Totals.SharedBytes, want, 64*kib)
}

func TestSharedMemoryCountsOnceUntilItIsFreed(t *testing.T) {
	o := runScenario(t, "every_kind")
	o.wantExact()
	o.wantPeaks(32*mib, 48*mib, 48*mib)
	o.wantSharedLeft(0)
	if o.Resolution.Memory != report.Counted {
		t.Errorf("memory was %q", o.Resolution.Memory)
	}
}

func TestSharedMemoryEndsWithItsLastHolder(t *testing.T) {
	o := runScenario(t, "closed_by_exit")
	o.wantPeaks(0, 16*mib, 16*mib)
	o.wantSharedLeft(0)
}

func TestAFileInTmpfsOutlastsTheJob(t *testing.T) {
	p := start(t, withBPF(), "leave_file", tmpfsPath(t), "16")
	p.proceed()
	o := p.finish()
	o.wantPeaks(16*mib, 32*mib, 48*mib)
	o.wantSharedLeft(32 * mib)
}

// olderFile returns a file of 32 MiB in tmpfs that is older than the next job.
func olderFile(t *testing.T) string {
	t.Helper()
	path := tmpfsPath(t)
	check(t, os.WriteFile(path, make([]byte, 32*mib), 0o600))
	time.Sleep(20 * time.Millisecond) // Files are stamped by a coarse clock.
	return path
}

func TestAnOlderFileWasNeverTheJobs(t *testing.T) {
	runScenario(t, "remove_file", olderFile(t)).wantPeaks(0, 32*mib, 32*mib)
}

func TestRewritingAnOlderFileDoesNotAddUp(t *testing.T) {
	runScenario(t, "rewrite_file", olderFile(t)).wantPeaks(0, 16*mib, 16*mib)
}

func TestSmallMappingsAddUp(t *testing.T) {
	o := runScenario(t, "many_small_mappings")
	o.wantBytes("the job's shared peak", o.Totals.PeakSharedBytes, 200*120*kib, processSlack)
}

func TestAnOutsidersSharedMemoryIsNotTheJobs(t *testing.T) {
	p := start(t, withBPF(), "hold", "16", "0")
	p.awaitNote("holding")
	check(t, os.WriteFile(tmpfsPath(t), make([]byte, 32*mib), 0o600))
	p.proceed()
	p.finish().wantPeaks(16*mib, 0, 16*mib)
}

func TestAnOutsiderFreesSharedMemory(t *testing.T) {
	path := tmpfsPath(t)
	p := start(t, withBPF(), "leave_file", path, "16")
	p.awaitNote("written")
	check(t, os.WriteFile(tmpfsPath(t), make([]byte, 48*mib), 0o600))
	check(t, os.Remove(path))
	p.proceed()
	o := p.finish()
	o.wantPeaks(16*mib, 32*mib, 32*mib)
	o.wantNarrowRange(32 * mib)
	o.wantSharedLeft(0)
}

func TestRemovingWhatAnOutsiderHasSpooledLeavesThePeak(t *testing.T) {
	spool := tmpfsPath(t)
	p := start(t, withBPF(), "remove_file", spool, "waiting")
	p.awaitNote("waiting")
	check(t, os.WriteFile(spool, make([]byte, 32*mib), 0o600))
	p.proceed()
	o := p.finish()
	o.wantPeaks(0, 32*mib, 32*mib)
	o.wantNarrowRange(32 * mib)
}

func TestThePeakOfManySmallFilesThatAreRewritten(t *testing.T) {
	dir := filepath.Dir(tmpfsPath(t))
	runScenario(t, "rewrite_files", dir, "1")
	o := runScenario(t, "rewrite_files", dir, "3")
	const all = 1024 * 12 * kib
	o.wantPeaks(0, all, all)
	o.wantSharedLeft(all)
}

func TestAKernelWorkerFreesSharedMemory(t *testing.T) {
	p := start(t, withBPF("--checkpoint", "500ms"), "sandboxed_segment")
	p.awaitNote("ended")
	p.AwaitReport("the segment to be freed", func(r *report.Report) bool {
		return testkit.AtLeast(r.Totals.PeakSharedBytes, 15*mib) && *r.Totals.SharedBytes < mib
	})
	p.proceed()
	o := p.finish()
	o.wantPeaks(24*mib, 16*mib, 24*mib)
	o.wantSharedLeft(0)
}

func TestFilesInRamfsAreSharedMemory(t *testing.T) {
	o := runScenario(t, "ramfs")
	o.wantPeaks(16*mib, 24*mib, 24*mib)
	o.wantNarrowRange(24 * mib)
	o.wantSharedLeft(0)
}
