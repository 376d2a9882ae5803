//go:build matrix

package matrix

import (
	"strings"
	"testing"
	"time"

	"github.com/brood/brood/internal/testkit/guest"
)

// TestIdleJobsStayComplete checks that a job's evidence stays complete when other
// processes make the kernel skip runs of a hook.
func TestIdleJobsStayComplete(t *testing.T) {
	t.Parallel()
	const jobs = 20
	machine := preemptible
	machine.Root, machine.Timeout = guest.NewRoot(t), 10*time.Minute
	machine.Root.AddPrograms("nice")
	result := machine.Run(t, idleJobsBesideFaults)
	if complete := strings.Count(result.Output, "job complete\n"); result.Status != 0 || complete != jobs {
		t.Errorf("%d of %d jobs were complete, and the script's status is %d:\n%s", complete, jobs, result.Status,
			result.Output)
	}
}

// There are more loads than CPUs, so that they preempt each other. They yield
// to brood, whose start would otherwise take most of the time. Each holds at most
// 16 MiB, and ends with the guest.
const idleJobsBesideFaults = `
set -e
mount -t debugfs debugfs /sys/kernel/debug
grep -F '(full)' /sys/kernel/debug/sched/preempt

for _ in 1 2 3; do
	nice -n 19 sh -c 'while dd if=/dev/zero of=/dev/null bs=16M count=1 2>/dev/null; do :; done' &
	loads="$loads $!"
done
for _ in $(seq 20); do
	if brood run --source bpf --require-complete -- sleep 0.5 >/tmp/summary 2>&1; then
		echo job complete
	else
		cat /tmp/summary
	fi
done
# This fails for a load that stopped early.
for load in $loads; do kill "$load"; done
`
