//go:build matrix

package matrix

import (
	"fmt"
	"testing"
	"time"

	"github.com/brood/brood/internal/testkit/guest"
)

// TestOwnChargeOnEightCPUs checks how much memory brood adds to a job's cgroup, once it has read the job's waits.
func TestOwnChargeOnEightCPUs(t *testing.T) {
	t.Parallel()
	const most = 22 << 20
	// This kernel gives huge pages unasked, and has brood copy its BTF.
	machine := guest.Machine{Kernel: "6.12", CPUs: 8, Root: guest.NewRoot(t), Timeout: 20 * time.Minute}
	result := machine.Run(t, fmt.Sprint("export MOST=", most, broodAloneInACgroup))
	var running, peak int
	if _, err := fmt.Sscan(result.Output, &running, &peak); err != nil || result.Status != 0 {
		t.Fatalf("the script failed with status %d:\n%s", result.Status, result.Output)
	}
	t.Logf("%.1f MiB while the job runs, and %.1f MiB at most", float64(running)/(1<<20), float64(peak)/(1<<20))
	if running > most {
		t.Errorf("that is over %d MiB while the job runs", most>>20)
	}
}

// The job leaves the cgroup at once, so that all of its charge is brood's. It has brood save a report, and then has the
// kernel take back what it would before an OOM kill, such as its cache of the files of /proc that brood has read.
// memory.current would also have what each CPU has charged in advance, which varies by 2 MiB.
//
// An emulated checkpoint costs so much that minutes can pass before the next. A signal has brood look at all the
// processes and save them at once, as it does at a checkpoint of an idle job.
const broodAloneInACgroup = `
set -e
grep -qF '[always]' /sys/kernel/mm/transparent_hugepage/enabled
cd /sys/fs/cgroup
echo +memory >cgroup.subtree_control
mkdir brood
echo 1G >brood/memory.max
sh -c 'echo $$ >brood/cgroup.procs && exec "$@"' - brood run --source bpf --quiet --json /tmp/report.json -- sh -ec '
	echo $$ >cgroup.procs
	trap "" HUP
	# The kernel also fills small pages up to huge ones later, and would take a minute to find those of brood.
	echo 100 >/sys/kernel/mm/transparent_hugepage/khugepaged/scan_sleep_millisecs
	for _ in $(seq 990); do sleep 600 & sleepers="$sleepers $!"; done
	kill -HUP $PPID
	until [ "$(grep -c start_ticks /tmp/report.json)" -gt 990 ]; do sleep 0.5; done
	for _ in $(seq 20); do # brood frees its garbage after the file is written.
		echo 1G 2>/dev/null >brood/memory.reclaim || true # It fails if it finds less than that.
		sleep 1 # The kernel frees those files a moment later.
		charge=$(($(grep -E "^(anon|file|kernel) " brood/memory.stat | cut -d" " -f2 | tr "\n" +) 0))
		[ $charge -gt $MOST ] || break
	done
	echo $charge
	kill $sleepers
	wait' 2>/tmp/stderr || { cat /tmp/stderr; exit 1; }
cat brood/memory.peak
`
