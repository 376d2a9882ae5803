//go:build browsers

package page

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/reporttest"
)

// leakedForks has two leaked forks that share most of their pages.
func leakedForks() *report.Report {
	mib := func(n uint64) *uint64 { return new(n * reporttest.MiB) }
	r := reporttest.Troubled()
	r.Leaks = nil
	for _, p := range []*report.Process{&r.Processes[7], &r.Processes[8]} {
		p.PeakPrivateBytes, p.Now.PrivateBytes = mib(128), mib(118)
		r.Leaks = append(r.Leaks, report.Leak{
			Root: p.ID, Members: []string{p.ID}, PrivateBytes: mib(64), SharedBytes: mib(1), Outcome: report.Left,
		})
	}
	r.AtPeak = append(r.AtPeak, report.Holder{Process: "p7", PrivateBytes: *mib(10)})
	return r
}

func TestReadingAPage(t *testing.T) {
	t.Parallel()
	browser := launch(t)

	t.Run("the sizes of a leaked fork", func(t *testing.T) {
		r := leakedForks()
		page := show(t, browser, r)
		page.shows("#leaks h2", "130 MiB in 2 trees")
		page.shows(".tiles", "Leaked2 130 MiB in 2 trees")
		page.shows("#leaks tr", "118 MiB if the pages that it shares count in full; 128 MiB at its own peak; "+
			"10.0 MiB as its part of the job's peak.")
		page.click("#leaks a")
		page.shows("#detail", "Own peak128 MiB private")
		page.shows("#detail", "Its leaked tree holds65.0 MiBPart of the job's peak10.0 MiBWhy the sizes differ")

		r.Leaks[1].SharedBytes = nil
		show(t, browser, r).shows("#leaks h2", "at least 129 MiB in 2 trees")
	})
	t.Run("the first screen of a phone", func(t *testing.T) {
		r := reporttest.Troubled()
		page := show(t, browser, r)
		page.usePhone()
		page.expect(`["--max-memory failed", "--fail-on-leak failed", "evidence is incomplete"].every((words) =>
			all(".notice b").find((b) => b.textContent.includes(words)).getBoundingClientRect().bottom < innerHeight)`)
		page.expect(`all(".notice:is(.failed, .unproven)").every((notice) => notice.offsetTop < $(".tiles").offsetTop)`)

		r.Gates[0].Message = strings.Repeat("a long message ", 200)
		page = show(t, browser, r)
		page.usePhone()
		page.expect(`onScreen("h1 mark") && onScreen("header b") && $("header b").textContent === "incomplete evidence"`)
	})
	t.Run("a search that finds nothing leaves no detail", func(t *testing.T) {
		page := show(t, browser, reporttest.Starved())
		page.shows("#detail", "pid 1000")
		page.do(press("/"), chromedp.KeyEvent("zzz"))
		page.expect(`$("#detail").textContent === "" && $("#nothing").checkVisibility()`)

		page.click("#mark-1")
		page.shows("#lanes-readout", "Test: pays by card")
		page.do(press("t"), chromedp.KeyEvent("zzz"))
		page.shows("#mark-found", "None found")
		page.expect(`$("#mark-rows").textContent === "" && !$("#lanes-readout").textContent.includes("pays by card")`)
	})
	t.Run("Back returns from the tree", func(t *testing.T) {
		page := show(t, browser, reporttest.Troubled())
		page.drag("#memory", 0.05, 0.2)
		for range 2 {
			page.click("#leaks a")
			page.shows(selected, "1007")
			page.expect(`onScreen("#search") && !onScreen("#leaks a")`)
			page.back()
			page.expect(`onScreen("#leaks a") && document.activeElement === $("#leaks a")`)
			page.shows("#found", "from 450 ms to 1.8 s")
		}
		evaluate[bool](page, "history.forward(); true")
		page.shows(selected, "1007")
	})
	t.Run("the time of processes and containers", func(t *testing.T) {
		r := reporttest.Starved()
		r.Processes[5].Timing = reporttest.Timing(700, 2100, 2000, report.Starved)
		r.Containers = []report.Container{
			{ID: "light", Client: "p0", PeakMemoryBytes: new(uint64(1))},
			{ID: "heavy", Client: "p0", PeakMemoryBytes: new(uint64(2)), Timing: reporttest.Timing(90, 3, 1, report.Waiting)},
		}
		page := show(t, browser, r)
		page.expect(`/heavy.*90 ms of CPU, all threads together waited 3 ms for a CPU, pace: waiting/` +
			`.test($("#containers tr").textContent)`)
		page.shows("#renderers tr", "700 ms of CPU, all threads together waited 2.1 s for a CPU, pace: starved")
		page.shows("#p4", "237 msunknownunknown")
		page.do(press("/"), chromedp.KeyEvent("starved"))
		page.shows(selected, "700 ms2.1 sstarved")
		page.shows("#detail", "Starved for2.0 s")
	})
}
