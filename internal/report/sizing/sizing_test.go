package sizing

import (
	"fmt"
	"strings"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/reporttest"
)

const mib = reporttest.MiB

// run has a peak of 600 MiB: two workers of 250 MiB and 1.25 CPUs each, beside 100 MiB.
func run(edits ...func(*report.Report)) Run {
	r := reporttest.Starved()
	reporttest.SetPeak(r, 600, 600, 600)
	for _, edit := range edits {
		edit(r)
	}
	return NewRun("r.json", r)
}

func peakOf(lower, best, upper uint64) func(*report.Report) {
	return func(r *report.Report) { reporttest.SetPeak(r, lower, best, upper) }
}

func failed(r *report.Report)         { r.Job.Status = new(1) }
func oomKilled(r *report.Report)      { r.Totals.OOMKilled = 1 }
func withoutWorkers(r *report.Report) { r.Workers = nil }
func withThreeFiles(r *report.Report) { r.Workers.Useful = new(3) }
func timedOut(r *report.Report)       { r.Job.Stopped = &report.Stopped{Cause: report.StoppedByTimeout} }

func withoutCPU(r *report.Report) {
	r.CPU, r.CPUTimeline, r.Workers.EachCPUs = report.CPU{}, nil, nil
}

func show[T any](figure *T) string {
	if figure == nil {
		return "?"
	}
	return fmt.Sprint(*figure)
}

func describe(a *Advice) string {
	words := fmt.Sprintf("%d MiB, %s CPUs, %s workers", *a.MemoryBytes/mib, show(a.CPUs), show(a.Workers))
	if a.LowerBound {
		words += " or more"
	}
	f := a.Runner
	if f == nil {
		return words
	}
	words += " by " + show(f.LimitedBy)
	if f.LacksMemoryBytes != nil {
		words += fmt.Sprintf(", lacks %d MiB", *f.LacksMemoryBytes/mib)
	}
	if f.LacksCPUs != nil {
		words += fmt.Sprintf(", lacks %v CPUs", *f.LacksCPUs)
	}
	return words
}

func TestWhatAJobNeeds(t *testing.T) {
	for name, c := range map[string]struct {
		runs          []Run
		want, warning string
	}{
		"starved":     {[]Run{run()}, "720 MiB, 2 CPUs, 2 workers", ""},
		"the highest": {[]Run{run(), run(peakOf(800, 800, 800)), run()}, "960 MiB, 2 CPUs, 2 workers", ""},
		"wide range":  {[]Run{run(peakOf(500, 600, 700))}, "840 MiB, 2 CPUs, 2 workers", "the upper end counts"},
		"no CPU":      {[]Run{run(withoutCPU)}, "720 MiB, ? CPUs, 2 workers", "missing the job's use of CPUs"},
		"failed":      {[]Run{run(failed)}, "720 MiB, 2 CPUs, 2 workers or more", "failed with status 1"},
		"stopped":     {[]Run{run(timedOut), run(failed)}, "720 MiB, 2 CPUs, 2 workers or more", "likewise 1 more"},
		"failed once": {[]Run{run(failed), run()}, "720 MiB, 2 CPUs, 2 workers", ""},
		"failed high": {[]Run{run(failed, peakOf(800, 800, 800)), run()}, "960 MiB, 2 CPUs, 2 workers or more", "failed"},
		"OOM once":    {[]Run{run(oomKilled), run()}, "720 MiB, 2 CPUs, 2 workers or more", "OOM killer"},
		"lost events": {
			[]Run{run(func(r *report.Report) { r.Evidence = report.Evidence{LostEvents: 7} })},
			"720 MiB, 2 CPUs, 2 workers or more", "7 events lost",
		},
		"a daemon": {
			[]Run{run(func(r *report.Report) { r.Totals.RemoveUpperEnd("the job ran bazel") })},
			"720 MiB, 2 CPUs, 2 workers or more", "the job ran bazel",
		},
		"two jobs": {
			[]Run{run(), run(func(r *report.Report) { r.Processes[0].Label = "make" })},
			"720 MiB, 2 CPUs, 2 workers", "different jobs",
		},
		"no waits": {
			[]Run{run(withoutCPU, func(r *report.Report) { r.CPU = report.CPU{Used: new(0.8), Unknown: "no schedstat"} })},
			"720 MiB, 1 CPUs, 2 workers or more", "no schedstat",
		},
	} {
		a := Advise(c.runs, Runner{})
		if got := describe(a); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
		if got := strings.Join(a.Warnings, "\n"); !strings.Contains(got, c.warning) || (got == "") != (c.warning == "") {
			t.Errorf("%s: the warnings are %q, want %q", name, got, c.warning)
		}
	}
}

func TestHowAJobFitsARunner(t *testing.T) {
	runner := func(cpus float64, memoryMiB uint64) (r Runner) {
		if cpus > 0 {
			r.CPUs = &cpus
		}
		if memoryMiB > 0 {
			r.MemoryBytes = new(memoryMiB * mib)
		}
		return r
	}
	heavier := func(r *report.Report) { r.Workers.EachBytes = 350 * mib }
	for name, c := range map[string]struct {
		runs   []Run
		runner Runner
		want   string
	}{
		"CPU":        {[]Run{run()}, runner(4, 8000), "1020 MiB, 4 CPUs, 3 workers by cpu"},
		"memory":     {[]Run{run()}, runner(16, 1020), "1020 MiB, 4 CPUs, 3 workers by memory"},
		"a fraction": {[]Run{run()}, runner(1.5, 0), "420 MiB, 1 CPUs, 1 workers by cpu"},
		"few files":  {[]Run{run(withThreeFiles)}, runner(16, 0), "1020 MiB, 4 CPUs, 3 workers by work"},
		"files unseen": {
			[]Run{run(withThreeFiles, timedOut)}, runner(0, 1320), "1320 MiB, 5 CPUs, 4 workers or more by memory",
		},
		"the heaviest":  {[]Run{run(), run(heavier)}, runner(0, 1020), "960 MiB, 2 CPUs, 2 workers by memory"},
		"little memory": {[]Run{run()}, runner(4, 400), "420 MiB, 1 CPUs, 0 workers by memory, lacks 20 MiB"},
		"little CPU":    {[]Run{run()}, runner(0.25, 0), "420 MiB, 1 CPUs, 0 workers by cpu, lacks 0.45 CPUs"},
		"that added":    {[]Run{run()}, runner(0.7, 0), "420 MiB, 1 CPUs, 1 workers by cpu"},
		"only slower":   {[]Run{run(withoutWorkers)}, runner(1, 0), "720 MiB, 2 CPUs, ? workers by ?"},
		"a starved job": {[]Run{run(withoutWorkers)}, runner(0.6, 0), "720 MiB, 2 CPUs, ? workers by ?, lacks 0.1 CPUs"},
		"old by memory": {[]Run{run(withoutCPU)}, runner(0, 720), "720 MiB, ? CPUs, 2 workers by memory"},
		"old by both":   {[]Run{run(withoutCPU)}, runner(4, 1020), "1020 MiB, ? CPUs, ? workers by ?"},
		"no workers":    {[]Run{run(withoutWorkers)}, runner(8, 700), "720 MiB, 2 CPUs, ? workers by ?, lacks 20 MiB"},
		"one has none": {
			[]Run{run(), run(withoutWorkers)}, runner(0, 700), "720 MiB, 2 CPUs, 0 workers by memory, lacks 20 MiB",
		},
	} {
		if got := describe(Advise(c.runs, c.runner)); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestTheCPUsOfAJobWithoutWorkers(t *testing.T) {
	sample := func(at report.Millis, used, waiting float64) report.CPUSample {
		return report.CPUSample{At: at, Used: used, Waiting: &waiting}
	}
	for name, c := range map[string]struct {
		timeline []report.CPUSample
		want     int
	}{
		"idle":              {[]report.CPUSample{sample(0, 0, 0)}, 1},
		"one starved":       {[]report.CPUSample{sample(0, 0.2, 0.8)}, 1},
		"make -j8 on two":   {[]report.CPUSample{sample(0, 2, 6)}, 8},
		"half is parallel":  {[]report.CPUSample{sample(0, 1, 0), sample(5000, 4, 0)}, 4},
		"one burst of work": {[]report.CPUSample{sample(0, 1, 0), sample(9990, 16, 0)}, 1},
	} {
		r := run(withoutWorkers)
		r.Job.Duration, r.CPUTimeline = 10_000, c.timeline
		if got := *Advise([]Run{r}, Runner{}).CPUs; got != c.want {
			t.Errorf("%s: got %d CPUs, want %d", name, got, c.want)
		}
	}
}

func TestAWorkerThatFilledItsCPUsNeedsAtLeastThose(t *testing.T) {
	for name, c := range map[string]struct {
		workers                  int
		available, each, threads float64
		want                     string
	}{
		"four children on one CPU":  {1, 1, 1, 4, "1 CPUs, 1 workers or more"},
		"a browser on two":          {1, 2, 1.9, 5, "2 CPUs, 1 workers or more"},
		"four children on eight":    {1, 8, 4, 4, "4 CPUs, 1 workers"},
		"four plain workers on one": {4, 1, 1, 4, "4 CPUs, 4 workers"},
	} {
		r := run(func(r *report.Report) {
			used := min(c.available, c.threads)
			r.Job.Duration, r.CPU.Available = 1000, &c.available
			r.CPUTimeline = []report.CPUSample{{Used: used, Waiting: new(c.threads - used)}}
			r.Totals.CPU = new(report.Millis(1000 * used))
			r.Workers.Count, r.Workers.EachCPUs, r.Workers.CPU = c.workers, &c.each, r.Totals.CPU
		})
		if got := describe(Advise([]Run{r}, Runner{})); !strings.HasSuffix(got, c.want) {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestTheSameWorkersNeedTheSameMemoryOnAnyRunner(t *testing.T) {
	for peak, want := range map[uint64]uint64{590: 720, 610: 732} {
		runs := []Run{run(peakOf(peak, peak, peak))}
		for _, runner := range []Runner{{}, {CPUs: new(2.5)}} {
			if a := Advise(runs, runner); *a.MemoryBytes != want*mib || *a.MeasuredBytes != peak*mib {
				t.Errorf("a peak of %d MiB: got %s, want %d MiB", peak, describe(a), want)
			}
		}
	}
}

func TestAJobThatSleepsKeepsBusyWhatItUsed(t *testing.T) {
	r := run(withoutWorkers)
	r.CPU.Used, r.CPUTimeline = new(0.002), []report.CPUSample{{Used: 0.002}}
	if got := *Advise([]Run{r}, Runner{}).BusyCPUs; got != 0.002 {
		t.Errorf("got %v CPUs", got)
	}
}

func TestEachJobHasAnAnswerOfItsOwn(t *testing.T) {
	in := func(name string, shard int) func(*report.Report) {
		return func(r *report.Report) { r.Job.Name, r.Job.Shard = name, &report.Shard{Index: shard, Total: 2} }
	}
	a := Advise([]Run{run(in("unit", 1)), run(in("e2e", 1)), run(in("e2e", 2), peakOf(800, 800, 800))}, Runner{})
	if len(a.Jobs) != 2 || a.Jobs[0].Name != "e2e" || *a.Jobs[0].MemoryBytes != 960<<20 ||
		*a.Jobs[1].MemoryBytes != 720<<20 || *a.MemoryBytes != 960<<20 {
		t.Errorf("got %+v", a)
	}
	if a.Jobs[0].LowerBound || !a.Jobs[1].LowerBound {
		t.Errorf("only unit lacks a shard, but the warnings are %q and %q", a.Jobs[0].Warnings, a.Jobs[1].Warnings)
	}
	// One shard's end says nothing of what another would have needed.
	a = Advise([]Run{run(in("e2e", 1), failed), run(in("e2e", 2))}, Runner{})
	if !a.LowerBound || len(a.Jobs) > 0 {
		t.Errorf("with a failed shard, got %+v", a)
	}
}
