package agent_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

// The root is busy before its job begins. In the job it has two children, which share a CPU and measure themselves.
const busyBeforeAndInAJob = `
	count='for ((i = 0; i < 150000; i++)); do :; done'
	eval "$count"
	brood job start --id a --pid $$ >/dev/null
	cpu=$(sed -n 's/^Cpus_allowed_list:\s*\([0-9]*\).*/\1/p' /proc/self/status)
	taskset -c "$cpu" bash -c "$count & $count; wait; times"
	brood job stop --id a --json - 2>/dev/null >&3`

func TestAnAdoptedJobsTimeReachesTheListTheStreamAndTheMetrics(t *testing.T) {
	isolate(t, func(h *host) {
		h.start("--metrics-addr", metricsAddr)
		stream := h.streamExits(alice)
		result := h.exec(alice, "bash", "-ec", "exec 3>&1 >&2\n"+busyBeforeAndInAJob).want(0)
		r, truth := result.report(), broodtest.ShellTimes(t, result.stderr)
		const ofBrood = 100 * time.Millisecond // Its two commands run in the job too.
		if got := r.Totals.CPU.Duration(); got < truth*98/100 || got > truth+ofBrood {
			t.Errorf("the job has used %v, want %v", got, truth)
		}
		if got := r.Processes[0].CPU.Duration(); got > truth/10 {
			t.Errorf("its root has used %v in it", got)
		}

		o := h.jobs(alice)[0].Outcome
		if *o.CPU != *r.Totals.CPU || *o.CPUWait != *r.Totals.CPUWait || o.Pace == nil {
			t.Errorf("the job is listed as %+v", o)
		}
		if list := h.brood(alice, "job", "list").want(0).stdout; !strings.Contains(list, "s, short (") {
			t.Errorf("the list does not say that it was short of CPU:\n%s", list)
		}
		samples := h.metrics()
		for name, want := range map[string]*report.Millis{
			"brood_job_cpu_seconds_total": r.Totals.CPU, "brood_job_cpu_wait_seconds_total": r.Totals.CPUWait,
		} {
			if math.Abs(samples[name]*1000-float64(*want)) > 1 {
				t.Errorf("%s is %v, want %v ms", name, samples[name], *want)
			}
		}

		testkit.Eventually(t, "the root's exit", func() bool { return strings.Contains(stream(), r.Processes[0].ID) })
		var used, waited time.Duration
		for text := range strings.Lines(stream()) {
			if e := loadSpec(t).exitLine(t, text).Exit; e.Name == "bash" && e.ID != r.Processes[0].ID {
				used += e.CPU.Duration()
				waited += e.CPUWait.Duration()
			}
		}
		// While both children ran, one of them waited.
		if used < truth*95/100 || used > truth+ofBrood/4 || waited < truth/2 {
			t.Errorf("the exits have used %v and waited for %v, want %v for both", used, waited, truth)
		}
	})
}
