//go:build guest

package kernel

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/guest"
	"github.com/brood/brood/internal/track/engine"
)

// An emulated machine forks a few hundred times a second, and computes ten times slower.
const (
	stormForks = 2000
	busyRounds = 10_000_000
	mixes      = 4
)

// TestMain keeps a stray -tags=guest from changing a real machine's settings.
func TestMain(m *testing.M) {
	if !guest.Inside() {
		fmt.Fprintln(os.Stderr, "these tests change the whole machine; `make test-kernels` runs them in a guest")
		os.Exit(2)
	}
	os.Exit(m.Run())
}

func set(t *testing.T, path, value string) {
	t.Helper()
	check(t, os.WriteFile(path, []byte(value), 0))
}

func runTool(t *testing.T, name string, args ...string) {
	t.Helper()
	if output, err := testkit.Command(t, name, args...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", name, err, output)
	}
}

// cgroupsForJobs returns a cgroup whose children have the memory controller.
func cgroupsForJobs(t *testing.T) string {
	t.Helper()
	set(t, "/sys/fs/cgroup/cgroup.subtree_control", "+memory")
	return "/sys/fs/cgroup"
}

// memoryCgroup returns the directory of a new cgroup with the memory controller.
func memoryCgroup(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp(cgroupsForJobs(t), "test")
	check(t, err)
	return dir
}

func TestSwapOutByAnotherMember(t *testing.T) {
	guest.UseSwap(t)
	o := runScenario(t, "page_out")
	o.wantSwapped(o.selfReport("child"))
	o.wantExact()
	o.wantMemory() // the root's too: it is not charged with what it moved
	o.wantPeak(64 * mib)
}

// startSwappedOut sends all of a scenario's memory to swap once it has taken a note.
func startSwappedOut(t *testing.T, label string, scenario ...string) *scenarioRun {
	t.Helper()
	cgroup := memoryCgroup(t)
	inCgroup := []string{"sh", "-c", `echo $$ >"$0"/cgroup.procs && exec "$@"`, cgroup, testkit.Scenario(t)}
	p := startCommand(t, withBPF(), append(inCgroup, scenario...))
	p.awaitNote(label)
	// Asking for more than there is takes all, and then fails with EAGAIN, on
	// which an os.File would wait for ever.
	runTool(t, "sh", "-c", `echo 1G >"$0"/memory.reclaim || true`, cgroup)
	swapped, err := os.ReadFile(filepath.Join(cgroup, "memory.swap.current"))
	check(t, err)
	if bytes, _ := strconv.Atoi(strings.TrimSpace(string(swapped))); bytes < 24*mib {
		t.Fatalf("the kernel swapped out only %d KiB, which proves nothing", bytes/kib)
	}
	return p
}

func TestSwapMakesNoCopies(t *testing.T) {
	guest.UseSwap(t)
	p := startSwappedOut(t, "holding", "slices", "holding")
	p.proceed()
	p.finish().wantPeak((32 + 3*8) * mib)
}

func TestSharedMemoryCountsOnceThroughSwap(t *testing.T) {
	guest.UseSwap(t)
	p := startSwappedOut(t, "holding", "hold_shared")
	p.proceed()
	p.proceed()
	o := p.finish()
	o.wantPeaks(0, 32*mib, 32*mib)
	o.wantSharedLeft(0)
}

// No hook shows that free, so the job seems to hold the file and the heap at once.
func TestAFileThatIsFreedInSwapIsNotInTheLowerEndOfThePeak(t *testing.T) {
	guest.UseSwap(t)
	path := tmpfsPath(t)
	p := startSwappedOut(t, "written", "leave_file", path, "48")
	check(t, os.Remove(path))
	p.proceed()
	o := p.finish()
	o.wantRangeToHold(48 * mib)
	o.wantSharedLeft(0)
}

func TestThePeakLiesInTheRangeThroughSwap(t *testing.T) {
	guest.UseSwap(t)
	stage := newStage(t, engine.Options{})
	stage.Swaps = true
	playMixes(t, stage, mixes)
}

func TestThePeakLiesInTheRangeWithHugePagesInTmpfs(t *testing.T) {
	stage := newStage(t, engine.Options{})
	check(t, unix.Mount("none", stage.Tmpfs, "tmpfs", 0, "huge=always"))
	defer func() { check(t, unix.Unmount(stage.Tmpfs, 0)) }()
	playMixes(t, stage, mixes/2)
}

// The kernel works on the job's memory here in a task that brood does not track.
func TestReclaimFromOutsideTheJob(t *testing.T) {
	guest.UseSwap(t)
	p := startSwappedOut(t, "holding", "hold", "64", "32")
	p.proceed()
	o := p.finish()

	root := o.selfReport("root")
	o.wantSwapped(root)
	o.wantExact()
	o.wantMemory()
	o.wantPeak(96 * mib)
	o.wantBytes("the job's RSS peak", o.Totals.PeakRSSBytes, o.highestRSS(root), jobSlack)
}

func (o outcome) wantSwapped(w selfReport) {
	o.t.Helper()
	if w.Swap < 32*mib {
		o.t.Fatalf("the kernel swapped out only %d KiB, which proves nothing", w.Swap/kib)
	}
}

func TestTransparentHugePages(t *testing.T) {
	for scenario, label := range map[string]string{"transparent_huge_pages": "root", "collapse": "child"} {
		t.Run(scenario, func(t *testing.T) {
			o := runScenario(t, scenario)
			if huge := o.selfReport(label).TransparentHuge; huge < 16*mib {
				t.Fatalf("the kernel gave only %d KiB in huge pages, which proves nothing", huge/kib)
			}
			o.wantExact()
			o.wantMemory()
			o.wantPeak(64 * mib)
		})
	}
}

// The kernel keeps hugetlb pages out of RSS, so they are in none of brood's figures.
func TestHugetlbPagesAreNotCounted(t *testing.T) {
	set(t, "/proc/sys/vm/nr_hugepages", "16")
	defer set(t, "/proc/sys/vm/nr_hugepages", "0")
	o := runScenario(t, "hugetlb")
	o.wantCount("MiB of hugetlb pages", int(o.selfReport("root").Hugetlb/mib), 32)
	o.wantExact()
	o.wantMemory()
	o.wantPeak(0)
}

func TestOOMKillIsToldFromSIGKILL(t *testing.T) {
	const limit = 48 * mib
	cgroup := memoryCgroup(t)
	set(t, filepath.Join(cgroup, "memory.max"), strconv.Itoa(limit))
	o := runScenario(t, "oom", filepath.Join(cgroup, "cgroup.procs"))
	o.wantExact()
	o.wantCount("killed for memory", o.Totals.OOMKilled, 2)
	o.wantCount("crashed", o.Totals.Crashed, 2)
	o.wantPeak(limit)
	o.wantDeaths(map[string]report.Cause{"victim": report.OOM})
	for _, death := range o.Deaths {
		if death.Scope != report.CgroupScope {
			t.Errorf("the scope of an OOM kill is %q", death.Scope)
		}
	}
	for _, w := range o.finalSelfReports() {
		victim := w.Label == "victim"
		if killed, crashed := value(o.exit(w).OOMKilled), o.record(w).Crashed; killed != victim || crashed != victim {
			t.Errorf("%s: oom_killed %v and crashed %t, want both %t", w.Label, killed, crashed, victim)
		}
		if victim {
			o.wantBytes("a victim's private peak", o.record(w).PeakPrivateBytes, limit, jobSlack)
		}
	}
}
