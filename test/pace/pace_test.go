package pace_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

const (
	ms = time.Millisecond
	// ofExit is more than a worker uses after its last measurement, and ofMark more than `brood mark` uses.
	ofExit = 15 * ms
	ofMark = 40 * ms
)

// wantCPU allows for the CPU time that the truth lacks, and under procfs for the ticks of a dead child's.
func wantCPU(t *testing.T, r *report.Report, what string, got *report.Millis, truth, unmeasured time.Duration) {
	t.Helper()
	slack := truth / 50
	if r.Source == "procfs" {
		slack += 30 * ms
	}
	wantBetween(t, "the CPU time of "+what, got, truth-slack, truth+slack+unmeasured)
}

func TestBriefProcessesAndThreadsCountInFull(t *testing.T) {
	eachSource(t, func(t *testing.T, options broodtest.Options) {
		steps := []string{"processes 300", "threads 2000"}
		result := broodtest.Run(t, options, worker(t, steps...)...)
		measured := truths(t, result.Stdout)
		wantCPU(t, result.Report, "the job", result.Totals.CPU, measured[""].CPU, ofExit)
		if result.Source == "procfs" {
			return // A poll cannot tell when, since the last one, an unseen process has run.
		}
		for _, step := range steps {
			wantCPU(t, result.Report, step, markNamed(t, result.Report, step).CPU, measured[step].CPU, ofMark)
		}
		var sum report.Millis
		for _, p := range result.Processes {
			sum += *p.CPU
		}
		wantCPU(t, result.Report, "all processes", &sum, measured[""].CPU, ofExit)
	})
}

func TestATestThatComputesSleepsOrIsStopped(t *testing.T) {
	eachSource(t, func(t *testing.T, options broodtest.Options) {
		const computes, pause = "compute 400", 600 * ms
		pauses := []string{"sleep 600", "stop 600"}
		result := broodtest.Run(t, options, worker(t, pauses[0], computes, pauses[1])...)
		measured := truths(t, result.Stdout)

		m := markNamed(t, result.Report, computes)
		truth := measured[computes]
		wantCPU(t, result.Report, computes, m.CPU, truth.CPU, ofMark)
		wantBetween(t, "its duration", m.Duration, truth.Wall, result.Job.Duration.Duration()-2*pause)
		// Polling misses the waits of `brood mark`, which on a busy machine are long.
		marking := m.Duration.Duration() - truth.Wall
		wantBetween(t, "its time on an idle machine", m.Unstarved(m.Duration), truth.CPU*7/10, truth.CPU*13/10+marking)
		wantPace(t, m, truth.CPU, report.Busy)

		for _, step := range pauses {
			m := markNamed(t, result.Report, step)
			wantCPU(t, result.Report, step, m.CPU, measured[step].CPU, ofMark)
			wantBetween(t, step+" on an idle machine", m.Unstarved(m.Duration), pause*7/10, m.Duration.Duration())
			wantPace(t, m, pause, report.Waiting)
		}
	})
}

// wantPace takes a test's time on an idle machine, and its pace there. If other tests have held it up, it is starved.
func wantPace(t *testing.T, m *report.Mark, whenIdle time.Duration, pace report.Pace) {
	t.Helper()
	slowDown := float64(m.Duration.Duration()) / float64(whenIdle)
	if isRight := m.Is(pace) && slowDown < 2.2 || m.Is(report.Starved) && slowDown > 1.2; !isRight {
		t.Errorf("%s took %.2f times as long as when idle, and its pace is %v", m.Name, slowDown, orUnknown(m.Pace))
	}
}

func orUnknown[T any](value *T) any {
	if value == nil {
		return "unknown"
	}
	return *value
}

// The affinity is set inside the job, so brood's own says nothing about it.
func TestWorkersThatShareOneCPUAreStarved(t *testing.T) {
	eachSource(t, func(t *testing.T, options broodtest.Options) {
		const script = `for n in 1 2 3 4; do "$@" "compute 300 in worker $n" & done; wait`
		result := broodtest.Run(t, options, slices.Concat(oneCPU(t), []string{"sh", "-c", script, "sh"}, worker(t))...)
		measured := truths(t, result.Stdout)
		var waited time.Duration
		for n := range 4 {
			name := fmt.Sprint("compute 300 in worker ", n+1)
			m, truth := markNamed(t, result.Report, name), measured[name]
			if !m.Is(report.Starved) || !m.Spans[0].Is(report.Starved) {
				t.Errorf("%s took %v, and its pace is %v", name, truth.Wall, orUnknown(m.Pace))
			}
			// Polling misses a wait that is still going on, which on a busy machine is long.
			most := truth.CPU*13/10 + ofMark + m.Duration.Duration()/10
			wantBetween(t, name+" on an idle machine", m.Unstarved(m.Duration), truth.CPU*7/10, most)
			waited += truth.Wall - truth.CPU
		}
		// Go's own threads wait too.
		wantBetween(t, "the job's wait", result.Totals.CPUWait, waited*9/10, 5*waited)
		cpu := result.CPU
		// Other tests can be the greater part of the load.
		hasCause := orUnknown(cpu.Cause) == report.OwnWork || orUnknown(cpu.Cause) == report.Neighbours
		if orUnknown(cpu.Available) != 1.0 || !hasCause {
			t.Errorf("%v CPUs were available, and the cause is %v %s",
				orUnknown(cpu.Available), orUnknown(cpu.Cause), cpu.Unknown)
		}
	})
}

func TestAJobInsideAnotherCountsForBoth(t *testing.T) {
	eachSource(t, func(t *testing.T, options broodtest.Options) {
		path := filepath.Join(testkit.UserTempDir(t, options.UID), "inner.json")
		inner := slices.Concat([]string{testkit.Brood(t), "run", "--json", path}, options.Flags, []string{"--"})
		// bash prints its own times, and then those of its children.
		timed := []string{"bash", "-ec", `"$@"; times >&2`, "bash"}
		outer := broodtest.Run(t, options, slices.Concat(timed, inner, worker(t, "compute 20"))...)
		r := broodtest.ReadReport(t, path)
		wantCPU(t, r, "the brief inner job", r.Totals.CPU, truths(t, outer.Stdout)[""].CPU, ofExit)
		const rounding = 2 * ms // bash rounds each of its four figures to a millisecond.
		least := broodtest.ShellTimes(t, outer.Stderr) - rounding
		wantCPU(t, outer.Report, "the outer job", outer.Totals.CPU, least, rounding+ofExit)
	})
}
