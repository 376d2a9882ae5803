package view_test

import (
	"fmt"
	"html"
	"regexp"
	"strings"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/reporttest"
	"github.com/brood/brood/internal/view/summary"
)

func mib(n uint64) *uint64 { return new(n * reporttest.MiB) }

// stopped is a browser's job that was stopped at 5 s. Its lightest process holds a port.
func stopped(why report.Stopped) *report.Report {
	r := reporttest.Counted()
	why.At = 5000
	why.MemoryBytes = mib(450)
	why.Marks = []string{"checkout", "pays by card"}
	why.Running = []string{"p0", "p1", "p2", "p3", "p5"}
	r.Job.Stopped = &why
	for _, i := range []int{0, 1, 2, 3, 5} {
		p := &r.Processes[i]
		p.Now = &report.Now{HoldsOutput: new(i < 3)}
		p.Now.PrivateBytes = new(*p.PeakPrivateBytes - reporttest.MiB)
	}
	r.Processes[2].Now.Ports = []uint16{9222}
	return r
}

func timedOut() *report.Report {
	return stopped(report.Stopped{Cause: report.StoppedByTimeout, Timeout: new(report.Millis(5000))})
}

// views renders a report in each format that people read. Of the page it keeps the body's markup.
func views(t *testing.T, r *report.Report) map[string]string {
	t.Helper()
	all := allOutputs(t, r, r, summary.Style{Blocks: true})
	_, body, _ := strings.Cut(all["html"], "<body>")
	body, _, _ = strings.Cut(body, "<footer>")
	return map[string]string{"summary": all["summary"], "markdown": all["markdown"], "page": body}
}

var markup = regexp.MustCompile(`<[^>]*>|[|*]`)

// mustSay checks that every view has the phrases, in this order.
func mustSay(t *testing.T, r *report.Report, phrases ...string) {
	t.Helper()
	for name, out := range views(t, r) {
		rest := strings.Join(strings.Fields(html.UnescapeString(markup.ReplaceAllString(out, " "))), " ")
		for _, phrase := range phrases {
			var found bool
			if _, rest, found = strings.Cut(rest, phrase); !found {
				t.Fatalf("the %s lacks %q, or has it too early:\n%s", name, phrase, out)
			}
		}
	}
}

func TestAStopIsAnsweredFirst(t *testing.T) {
	for why, stop := range map[[2]string]report.Stopped{
		{"timed out", "ran past --timeout 5.0 s"}:                  *timedOut().Job.Stopped,
		{"was stopped for its memory", "passed --stop-at 440 MiB"}: {Cause: report.StoppedByMemory, LevelBytes: mib(440)},
		{"was interrupted by SIGTERM", "received SIGTERM"}:         {Cause: report.StoppedBySignal, Signal: new(15)},
		{"was stopped", "a newer cause"}:                           {Cause: "a newer cause"},
	} {
		mustSay(t, stopped(stop), "node test.js "+why[0]+" after 5.0 s", why[1], "450 MiB in use", "pays by card", "checkout",
			"219 MiB renderer (pid 1005)", "79.0 MiB chromium (pid 1001)", "zygote (pid 1002)", "listens on port 9222",
			"held by zygote (pid 1002), chromium (pid 1001) and 1 more", "600 MiB")
	}
}

func TestSharedMemoryRanksAmongTheRunning(t *testing.T) {
	r := timedOut()
	r.Job.Stopped.At = 2000
	mustSay(t, r, "400 MiB shared memory", "219 MiB renderer")
}

func TestAnOrphanIsTheFirstHolderOfTheOutput(t *testing.T) {
	r := timedOut()
	r.Job.Stopped.Running = []string{"p0", "p3"}
	r.Processes[3].Now.HoldsOutput = new(true)
	mustSay(t, r, "held by gpu (pid 1003) and node test.js (pid 1000)")
}

func TestACheckpointSaysThatItIsOne(t *testing.T) {
	r := timedOut()
	r.Job = report.Job{Root: "p0", Open: true, Duration: 8000}
	r.Processes[0].Exit, r.Processes[5].Exit = nil, nil
	r.Processes[5].Now = nil
	mustSay(t, r, "is still open", "brood was killed", "Open tests", "pays by card", "59.0 MiB node test.js",
		"unknown renderer (pid 1005)", "peaked at 220 MiB")
}

func TestLeaksShowWhatTheyHold(t *testing.T) {
	r := reporttest.Troubled()
	r.Processes[7].Now.Ports = []uint16{8080, 443}
	r.Processes[8].Now.Ports = []uint16{8080, 9000, 9001, 9002, 9003}
	r.Processes[8].Now.HoldsOutput = new(true)
	mustSay(t, r, "server (pid 1007) and 1 more",
		"listens on ports 443, 8080, 9000, 9001 and 2 more, holds the output pipe")
}

func TestAnOOMKillShowsWhatElseFilledTheLimit(t *testing.T) {
	r := reporttest.Counted()
	r.Totals.OOMKilled = 1
	r.Host.RoomBytes, r.Host.MemoryBytes = mib(724), mib(2048)
	mustSay(t, r, "OOM kill", "cgroup's 1.00 GiB", "600 MiB (400 MiB shared)", "300 MiB was not free",
		"120 MiB page cache and 16.0 MiB kernel")
	r.Host.MemoryLimitBytes = nil
	mustSay(t, r, "host's 2.00 GiB", "1.29 GiB was not free")
	r.Host.MemoryBytes = nil
	mustSay(t, r, "of the host's memory, the job's peak took 600 MiB")
}

func TestAStoppedJobFitsOneScreen(t *testing.T) {
	r := timedOut()
	r.Job.Open = true
	for _, p := range reporttest.Large(2000, false).Processes[7:] {
		p.Now = &report.Now{Ports: []uint16{uint16(p.PID)}, HoldsOutput: new(true)}
		r.Processes = append(r.Processes, p)
		r.Job.Stopped.Running = append(r.Job.Stopped.Running, p.ID)
		r.Job.Stopped.Marks = append(r.Job.Stopped.Marks, fmt.Sprint("test ", p.PID))
	}
	for _, r := range []*report.Report{timedOut(), r} {
		out := views(t, r)["summary"]
		t.Log("\n" + out)
		if n := strings.Count(out, "\n"); n > 24 {
			t.Errorf("%d lines", n)
		}
	}
}

func TestAStopsNamesStayText(t *testing.T) {
	r := reporttest.Named(reporttest.Attack)
	const attack = reporttest.Attack
	r.Job.Stopped = &report.Stopped{Cause: attack, Marks: []string{attack}, Running: []string{"p7", attack}}
	r.Processes[7].Now.Ports = []uint16{80}
	r.Processes[7].Now.HoldsOutput = new(true)
	all := views(t, r)
	all["quiet"] = quiet(t, r)
	for name, out := range all {
		live := `(?m)^\s*::|##\[|[\x1b\x{9b}\x{202e}\x{2028}]`
		if name == "markdown" || name == "page" {
			live += "|<img|</script"
		}
		if found := regexp.MustCompile(live).FindString(out); found != "" {
			t.Errorf("%q is live in the %s:\n%s", found, name, out)
		}
	}
}

func quiet(t *testing.T, r *report.Report) string {
	t.Helper()
	return allOutputs(t, r, r, summary.Style{})["quiet"]
}

func TestQuietSaysWhyBroodStoppedAJob(t *testing.T) {
	const want = `brood: stopped the job at 5.0 s: the job ran past --timeout 5.0 s, with 450 MiB in use, ` +
		`in test "pays by card"` + "\n"
	if got := quiet(t, timedOut()); got != want {
		t.Errorf("got %q", got)
	}
	if got := quiet(t, stopped(report.Stopped{Cause: report.StoppedBySignal})); got != "" {
		t.Errorf("a signal printed %q", got)
	}
}
