package history_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/history"
	"github.com/brood/brood/internal/report/reporttest"
)

// shard returns a part of run i that has its share of the CPU time, and a step "npm test".
func shard(i, index, total int) *report.Report {
	r := reporttest.Run(i)
	r.Job.Shard = &report.Shard{Index: index, Total: total}
	r.Job.StartedAt = r.Job.StartedAt.Add(time.Duration(index*7%5) * time.Second)
	*r.Totals.CPU /= report.Millis(total)
	r.Job.Duration /= report.Millis(total)
	step := reporttest.AddTest(r, "npm test", 100, r.Job.Duration)
	step.Kind, step.Spans[0].Outcome = report.StepMark, nil
	return r
}

func TestShards(t *testing.T) {
	t.Parallel()
	var all []*report.Report
	for i := range 24 {
		total := int(from(16, i, 4, 2))
		for index := 1; index <= total; index++ {
			r := shard(i, index, total)
			if index == 1+i%total {
				reporttest.AddTest(r, "cart", from(15, i, 50, 90), 1000)
			}
			// The first five runs lack a shard, which would make a step of the sum.
			if i >= 5 || index != 1+(i+1)%total {
				all = append(all, r)
			}
		}
	}
	job := onlyJob(t, all)
	expectFindings(t, job, "cart grew_bytes c15")
	expectWarning(t, job, "the totals of 5 runs: 5 lack a shard")
	expectWarning(t, job, "11 runs with 4 shards on amd64, 4 CPUs, 15.6 GiB; 8 runs with 2 shards")
	first, last := job.Timeline[0], job.Timeline[23]
	if job.Runs != 24 || first.CPU != nil || *last.CPU != 40_000 || *last.Duration != 30_000 || len(last.Files) != 2 {
		t.Errorf("%d runs, from %+v to %+v", job.Runs, first, last)
	}
}

func TestShardsWithoutCI(t *testing.T) {
	t.Parallel()
	var all []*report.Report
	for i := range 20 {
		r := shard(i/2, 1+i%2, 2)
		r.Job.CI = nil
		setMemory(r, from(11, i, 100, 200))
		all = append(all, r)
	}
	expectFindings(t, onlyJob(t, all), "peak_memory_bytes run 5")
}

func TestALateRetryJoinsItsRun(t *testing.T) {
	t.Parallel()
	for system, markRetry := range map[string]func(*report.CI){
		"attempts": func(ci *report.CI) { ci.Attempt = 2 },
		"new IDs":  func(ci *report.CI) { ci.Run += " again" },
	} {
		var all []*report.Report
		for i := range 12 {
			second := shard(i, 2, 2)
			setMemory(second, from(6, i, 600, 900))
			all = append(all, shard(i, 1, 2), second)
			if i < 4 {
				failed := shard(i, 2, 2)
				failed.Job.Status = new(1)
				all = append(all, failed)
				second.Job.StartedAt = second.Job.StartedAt.AddDate(0, 1, 0)
				markRetry(second.Job.CI)
			}
		}
		job := onlyJob(t, all)
		expectFindings(t, job, "peak_memory_bytes c6")
		if job.Runs != 12 || job.ComparedRuns != 12 {
			t.Errorf("%s: %d of %d runs were compared", system, job.ComparedRuns, job.Runs)
		}
	}
}

func TestALoopInOneCIJobIsManyRuns(t *testing.T) {
	t.Parallel()
	job := onlyJob(t, runs(5, func(_ int, r *report.Report) { r.Job.CI = reporttest.Run(0).Job.CI }))
	if job.Runs != 5 || job.Searched {
		t.Errorf("%d runs, searched: %v", job.Runs, job.Searched)
	}
}

func TestCopiesAndCheckpointsCountOnce(t *testing.T) {
	t.Parallel()
	all := runs(10, func(i int, r *report.Report) { setMemory(r, from(9, i, 100, 900)) })
	checkpoints := runs(10, func(_ int, r *report.Report) {
		r.Job.Open = true
		reporttest.AddTest(r, "cart", 1, 1, report.TestFailed, report.TestPassed)
	})
	h := collect("", slices.Concat(all, checkpoints, all[9:], all[9:], all[9:]))
	job := h.Jobs[0]
	expectFindings(t, job)
	if h.Reports != 10 || h.Copies != 13 || job.Runs != 10 || job.ComparedRuns != 10 || len(job.Flaky) > 0 {
		t.Errorf("%d reports, %d copies, and the job %+v", h.Reports, h.Copies, job)
	}
}

func TestWhatIsNoStepOfTheCode(t *testing.T) {
	t.Parallel()
	for warning, change := range map[string]func(*report.Report){
		"8 failed with status 2":          func(r *report.Report) { r.Job.Status = new(2) },
		"8 are still open":                func(r *report.Report) { r.Job.Open = true },
		"8 were stopped by --timeout":     func(r *report.Report) { r.Job.Stopped = &report.Stopped{Cause: "timeout"} },
		"8 have incomplete evidence":      func(r *report.Report) { r.Evidence = report.Evidence{LostEvents: 5} },
		"8 have no start time":            func(r *report.Report) { r.Job.StartedAt = time.Time{} },
		"8 runs of other branches":        func(r *report.Report) { r.Job.CI.Branch = "feature" },
		"8 runs with amd64, 2 CPUs":       func(r *report.Report) { r.CPU.Available = new(2.0) },
		"8 runs with arm64":               func(r *report.Report) { r.Host.Arch = "arm64" },
		"4 CPUs, 4.00 GiB":                func(r *report.Report) { r.Host.MemoryLimitBytes = new(uint64(4 << 30)) },
		"15.6 GiB, polled":                func(r *report.Report) { r.Source = "procfs" },
		"15.6 GiB, sampled":               func(r *report.Report) { r.Resolution.Memory = report.Sampled },
		"15.6 GiB, containers uncounted":  func(r *report.Report) { r.Job.ContainerTracking = report.Unseen },
		"15.6 GiB, shared memory unknown": func(r *report.Report) { r.Totals.PeakMemoryBytes = nil },
	} {
		t.Run(warning, func(t *testing.T) {
			// The odd runs are once the earlier and lighter ones, and once the later and heavier ones.
			for _, firstOdd := range []int{0, 8} {
				job := onlyJob(t, runs(16, func(i int, r *report.Report) {
					setMemory(r, from(8, i, 100, 200))
					*r.Totals.CPU = report.Millis(from(8, i, 1000, 2000))
					reporttest.AddTest(r, "build", from(8, i, 100, 200), 1000).Spans[0].Outcome = nil
					if firstOdd <= i && i < firstOdd+8 {
						change(r)
					}
				}))
				expectFindings(t, job)
				expectWarning(t, job, warning)
			}
		})
	}
}

func TestRunnersThatTakeTurnsShowOneStep(t *testing.T) {
	t.Parallel()
	job := onlyJob(t, runs(30, func(i int, r *report.Report) {
		r.Host.CPUs = 2 << (i % 2)
		*r.Host.MemoryBytes += uint64(i) * mib
		setMemory(r, from(13, i, 100, 130)*float64(r.Host.CPUs))
	}))
	expectFindings(t, job, "peak_memory_bytes c13")
	if previous := *job.Changes[0].PreviousCommit; previous != "c12" || len(job.Setups) != 2 {
		t.Errorf("the step follows %s, and the setups are %q", previous, job.Setups)
	}
}

func TestAMoveToSlowerCPUsIsNoStep(t *testing.T) {
	t.Parallel()
	// A model has one letter. They take turns within each half of the runs.
	jobOn := func(before, after string, slowdown float64) *history.Job {
		return onlyJob(t, runs(30, func(i int, r *report.Report) {
			models := []string{before, after}[i/15]
			r.Host.CPUModel = strings.TrimSpace(string(models[i%len(models)]))
			*r.Totals.CPU *= report.Millis(from(15, i, 1, slowdown))
			setMemory(r, from(15, i, 100, 130))
			reporttest.AddTest(r, "cart", 10, report.Millis(from(15, i, 1000, 1000*slowdown))).Duration = nil
		}))
	}
	moved := jobOn("A", "BBBA", 1.4)
	expectFindings(t, moved, "peak_memory_bytes c15")
	expectWarning(t, moved, "times rose as the runners' CPUs changed from A to B")
	for _, job := range []*history.Job{jobOn("A", "B", 3), jobOn("AB", "BA", 1.4), jobOn(" ", "B", 1.4)} {
		expectFindings(t, job, "cart cpu_ms c15", "cpu_ms c15", "peak_memory_bytes c15")
	}
}

func TestBranches(t *testing.T) {
	t.Parallel()
	all := runs(40, func(i int, r *report.Report) {
		r.Job.CI.Branch = []string{"main", "develop", "develop", fmt.Sprint("fix-", i)}[i%4]
		setMemory(r, []float64{100, from(21, i, 100, 150), from(21, i, 100, 150), 300}[i%4])
	})
	expectFindings(t, onlyJob(t, all))
	expectFindings(t, collect("develop", all).Jobs[0], "peak_memory_bytes c21")
	withoutMain := slices.DeleteFunc(all, func(r *report.Report) bool { return r.Job.CI.Branch == "main" })
	expectFindings(t, onlyJob(t, withoutMain), "peak_memory_bytes c21")
}

func TestJobsAreKeptApart(t *testing.T) {
	t.Parallel()
	h := collect("", runs(24, func(i int, r *report.Report) {
		r.Job.Name, r.Job.CI.Project = []string{"a", "b", "b"}[i%3], []string{"shop", "shop", "blog"}[i%3]
		setMemory(r, []float64{100, 200, from(12, i, 300, 400)}[i%3])
	}))
	if len(h.Jobs) != 3 || *h.Jobs[0].Project != "blog" || h.Jobs[1].Name != "a" {
		t.Fatalf("the jobs are %+v", h.Jobs)
	}
	expectFindings(t, h.Jobs[0], "peak_memory_bytes c14")
}

func TestUnknownIsNotZero(t *testing.T) {
	t.Parallel()
	job := onlyJob(t, runs(20, func(i int, r *report.Report) {
		m := reporttest.AddTest(r, "cart", 100, 1000)
		if i < 10 {
			r.Totals.CPU, r.Job.Duration, m.GrewBytes, m.CPU, m.Duration = nil, 0, nil, nil, nil
		}
		r.Totals.PeakMemoryBytes, r.Totals.PeakPrivateBytes = nil, new(uint64(from(5, i, 100, 200)*mib))
	}))
	expectFindings(t, job, "peak_private_bytes c5")

	var out bytes.Buffer
	var document struct {
		Jobs []struct{ Timeline, Changes []map[string]any }
	}
	h := &history.History{Jobs: []*history.Job{job}}
	if err := errors.Join(history.WriteJSON(&out, h), json.Unmarshal(out.Bytes(), &document)); err != nil {
		t.Fatal(err)
	}
	for field, object := range map[string]map[string]any{
		"cpu_ms": document.Jobs[0].Timeline[0], "duration_ms": document.Jobs[0].Timeline[0],
		"mark": document.Jobs[0].Changes[0],
	} {
		if value, isPresent := object[field]; value != nil || !isPresent {
			t.Errorf("%s is not null in %v", field, object)
		}
	}
}

func TestStarvedRunsAreNoSlower(t *testing.T) {
	t.Parallel()
	for cause, lost := range map[report.Shortage]report.Millis{report.OwnWork: 60_000, report.Neighbours: 40_000} {
		job := onlyJob(t, runs(20, func(i int, r *report.Report) {
			m := reporttest.AddTest(r, "cart", 100, 60_000)
			if i >= 10 {
				r.Job.Duration, r.CPU.Cause = 120_000, &cause
				r.Totals.Timing = reporttest.Timing(40_000, 90_000, lost, report.Starved)
				m.Duration, m.Timing = &r.Job.Duration, reporttest.Timing(60_000, 90_000, lost, report.Starved)
			}
		}))
		expectFindings(t, job)
		if cause == report.Neighbours {
			expectWarning(t, job, "the wall time of 10 runs")
		}
	}
	asleep := runs(20, func(i int, r *report.Report) { r.Job.Duration = report.Millis(from(10, i, 60_000, 90_000)) })
	expectFindings(t, onlyJob(t, asleep), "duration_ms c10")
}
