//go:build guest

package kernel

import (
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/testkit/guest"
)

// startCrowd returns once brood and the scenario's root run in the cgroup.
func startCrowd(t *testing.T, cgroup string, count int) (*scenarioRun, selfReport) {
	t.Helper()
	options := withBPF()
	options.Wrapper = []string{"sh", "-c", `echo $$ >"$0"/cgroup.procs && exec "$@"`, cgroup}
	p := start(t, options, "crowd", strconv.Itoa(count))
	return p, p.awaitNote("calm")
}

func timesAtLimit(t *testing.T, cgroup string) uint64 {
	t.Helper()
	events, err := os.ReadFile(filepath.Join(cgroup, "memory.events"))
	check(t, err)
	times, err := process.KeyedNumber(string(events), "max", "")
	check(t, err)
	return times
}

// wantRoomFor allows the one loss that has nothing to do with memory: a run of a
// hook that a preemptible kernel has skipped.
func (o outcome) wantRoomFor(processes int) {
	o.t.Helper()
	if o.lacksOnlySkippedRuns() {
		o.t.Log(o.Evidence.Reasons[0])
		return
	}
	o.wantComplete()
	o.wantCount("processes", o.Totals.Processes, processes)
}

// A job that reads many files is always at its limit, and a hook cannot wait for
// the cache to be reclaimed. There are more processes here than spare entries.
func TestACgroupFullOfCacheLosesNothing(t *testing.T) {
	const count = 1500
	// A disk's cache lasts while it is open.
	disk, err := os.Open(guest.SwapDevice)
	check(t, err)
	defer disk.Close()
	size, err := disk.Seek(0, io.SeekEnd)
	check(t, err)
	cgroup := memoryCgroup(t)
	set(t, filepath.Join(cgroup, "memory.max"), strconv.FormatInt(size-8*mib, 10))
	runTool(t, "sh", "-c", `echo $$ >"$0"/cgroup.procs && exec dd if="$1" of=/dev/null bs=1M`, cgroup, guest.SwapDevice)

	p, _ := startCrowd(t, cgroup, count)
	before := timesAtLimit(t, cgroup)
	p.proceed()
	o := p.finish()
	if timesAtLimit(t, cgroup) == before {
		t.Fatal("the processes never met the limit, which proves nothing")
	}
	o.wantRoomFor(count + 1)
}

// The tables are charged to the cgroup in which brood started. Here that has no
// room at all, and only the spare entries are left.
func TestWithoutAnyMemoryTheSparesServe(t *testing.T) {
	runCrowd := func(count int) outcome {
		cgroup := memoryCgroup(t)
		p, root := startCrowd(t, cgroup, count)
		for _, pid := range []int{p.Cmd.Process.Pid, root.PID} {
			set(t, "/sys/fs/cgroup/cgroup.procs", strconv.Itoa(pid))
		}
		set(t, filepath.Join(cgroup, "memory.max"), "0")
		p.proceed()
		return p.finish()
	}
	runCrowd(1000).wantRoomFor(1001)

	if e := runCrowd(2000).Evidence; e.Complete || !strings.Contains(strings.Join(e.Reasons, " "), "has memory for") {
		t.Errorf("with more processes than spares the evidence is %+v, want it to name the lack of memory", e)
	}
}
