package summary

import (
	"strings"
	"testing"

	"github.com/brood/brood/internal/estimate"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/gate"
	"github.com/brood/brood/internal/report/reporttest"
)

func TestMemoryIsTheHeadline(t *testing.T) {
	out := render(t, Write, reporttest.Counted(), Style{})
	t.Log("\n" + out)
	mustFit(t, out, screenHeight)
	mustSay(t, out, "9.0 s Peak 600 MiB at 1.4 s: 200 MiB private + 400 MiB shared", "400 MiB private alone at 4.2 s",
		"the peak is 59% of it plus 120 MiB page cache and 16.0 MiB kernel at the end", "At peak 400 MiB shared memory 67%",
		"Browser 540 MiB", "up to 340 MiB private and 400 MiB shared", "Tests 600 MiB logs in, up to 400 MiB shared")
	if strings.Contains(out, "sampled") || strings.Contains(out, "Left") {
		t.Errorf("a needless remark in:\n%s", out)
	}
}

func TestSampledIsSaid(t *testing.T) {
	out := render(t, Write, reporttest.Sampled(), Style{Blocks: true})
	t.Log("\n" + out)
	mustFit(t, out, screenHeight)
	mustSay(t, out, "400 MiB shared the true peak may be anywhere from 550 MiB upwards: memory was only sampled")
}

func TestADoubtIsSaidOnce(t *testing.T) {
	const lazy = "up to 190 MiB were given back with MADV_FREE"
	polled, daemon, gated := reporttest.Sampled(), reporttest.Counted(), reporttest.Doubted()
	polled.Source = "procfs"
	polled.Evidence = report.Evidence{Reasons: []string{"/proc was polled"}}
	polled.Totals.AddDoubt(lazy)
	daemon.Job.DaemonClients = []string{"gradle"}
	daemon.Warnings = []string{"the job ran gradle but did not start its daemon"}
	reporttest.SetPeak(daemon, 410, 600, 0, lazy, daemon.Job.UncountedDoubt())
	gate.Limits{MaxMemory: new(uint64(500 * reporttest.MiB))}.Judge(gated)
	for r, counts := range map[*report.Report]map[string]int{
		polled: {"polled": 1, "only sampled": 0}, daemon: {"gradle": 1}, gated: {"nx": 1},
	} {
		out := render(t, Write, r, Style{Blocks: true, Terminal: true})
		t.Log("\n" + out)
		mustFit(t, out, screenHeight)
		counts["MADV_FREE"] = 1
		counts["anywhere"] = 1
		for word, want := range counts {
			if got := strings.Count(out, word); got != want {
				t.Errorf("%q is said %d times, want %d", word, got, want)
			}
		}
	}
}

func TestWhatStaysBehindShowsItsSharedPart(t *testing.T) {
	r, troubled := reporttest.Counted(), reporttest.Troubled()
	r.Processes, r.Leaks = troubled.Processes, troubled.Leaks
	mustSay(t, render(t, Write, r, Style{}), "Leaked 18.0 MiB", "18.0 MiB private + unknown shared")
	r.Leaks[0].SharedBytes = new(uint64(32 << 20))
	r.Totals.SharedBytes = new(uint64(96 << 20))
	out := render(t, Write, r, Style{})
	mustSay(t, out, "Leaked 50.0 MiB", "18.0 MiB private + 32.0 MiB shared", "Left 96.0 MiB in tmpfs")
}

func TestUnknownMemoryIsNotZero(t *testing.T) {
	r := reporttest.Sampled()
	r.Totals.MemoryPeak, r.Marks[0].MemoryPeak = report.MemoryPeak{}, report.MemoryPeak{}
	r.Totals.PeakMemoryLowerBytes = r.Totals.PeakPrivateBytes
	r.Totals.PeakMemoryDoubts = []string{estimate.DoubtSharedUnknown}
	r.Host.LimitUse.KernelBytes = nil
	r.Job.Open = true
	mustSay(t, render(t, Write, r, Style{}), "Peak 400 MiB private at 4.2 s", "shared memory is unknown",
		"the private peak is 39%", "unknown kernel now", "Now unknown private, unknown shared",
		"200 MiB logs in, unknown shared")
}

func TestSparklinePeaksWithSharedMemory(t *testing.T) {
	if line := []rune(sparkline(reporttest.Counted(), 9)); line[1] != '█' || line[4] == '█' {
		t.Errorf("got %s", string(line))
	}
}

func TestNamesInTheBreakdownStayText(t *testing.T) {
	for _, name := range []string{reporttest.Attack, strings.Repeat("検", 40)} {
		r := reporttest.Counted()
		r.Processes[0].Program = &report.Program{Name: name, Executable: name}
		r.Processes[1].Role = report.Role(name + "2")
		r.AtMemoryPeak[0].PrivateBytes = 539 * reporttest.MiB
		r.AtMemoryPeak[3].SharedBytes = 1
		r.Marks, r.Browsers = nil, nil
		out := render(t, Write, r, Style{Blocks: true, Terminal: true})
		mustSay(t, out, "At peak 539 MiB")
		mustFit(t, out, screenHeight)
	}
}

func TestAMarksLeaksKeepTheirPlaceBesideItsSharedMemory(t *testing.T) {
	r := reporttest.Counted()
	r.Marks[1].Leaked = 2
	mustSay(t, render(t, Write, r, Style{}), "pays by card, up to 50.0 MiB shared, 2 leaked")
}
