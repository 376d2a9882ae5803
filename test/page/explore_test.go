//go:build browsers

package page

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/reporttest"
)

const listed = `all("[role=treeitem]:not(.context) > :nth-child(2)").map((pid) => pid.textContent).join()`

func TestExploringAPage(t *testing.T) {
	t.Parallel()
	browser := launch(t)

	t.Run("zooming by mouse", func(t *testing.T) {
		page := show(t, browser, reporttest.Clean())
		page.drag("#memory", 0.7, 0.85)
		page.expect(listed + ` === "1000,1001,1002,1003,1006"`)
		page.shows("#found", "from 6.3")
		page.do(chromedp.KeyEvent(kb.ArrowRight))
		page.shows("#memory-legend", "At 6.3")
		page.shows("#found", "from 6.3")
		page.do(chromedp.Click(chromedp.ID("zoom-reset")))
		page.expect(`$("#found").textContent === "7 listed"`)
	})
	t.Run("a phone", func(t *testing.T) {
		r := reporttest.Troubled()
		r.Marks[0].Name = strings.Repeat("unbroken", 30)
		page := show(t, browser, r)
		page.usePhone()
		page.expect(`document.documentElement.scrollWidth <= 360`)
		page.expect(`all(".size, .row .peak, #marks td").every((cell) =>
			cell.getBoundingClientRect().right <= 360 && cell.scrollWidth <= cell.clientWidth)`)
		page.tap(".u-over", 0.99)
		page.tap("#zoom-in", 0.5)
		page.shows("#found", "from 4.5 s to 9 s")
		page.tap("#earlier", 0.5)
		page.shows("#found", "from 2.25 s to 6.75 s")
		page.tap("#zoom-out", 0.5)
		page.expect(`$("#found").textContent === "10 listed"`)
	})
	t.Run("a PID finds its process", func(t *testing.T) {
		r := reporttest.Clean()
		r.Processes[1].PID = 21005
		r.Processes[2].Flags = []string{"--renderer-client-id=1005"}
		page := show(t, browser, r)
		page.do(press("/"), chromedp.KeyEvent("1005"))
		page.shows("#detail", "renderer (pid 1005)")
	})
	t.Run("a failed gate and an ended leak", func(t *testing.T) {
		r := reporttest.Troubled()
		r.Leaks[0].Outcome = report.Ended
		page := show(t, browser, r)
		page.shows("h1", "failed --max-memory, --fail-on-leak: node test.js exited 0")
		page.expect(`document.title.includes("failed")`)
		page.do(press("/"), chromedp.KeyEvent("1008"))
		page.shows(selected, "leaked, ended")
		page.expect(`!$("#detail").textContent.includes("running")`)
	})
	t.Run("polled lives", func(t *testing.T) {
		r := reporttest.Clean()
		r.Source = "procfs"
		r.Processes[4].Exit = &report.Exit{NoticedAt: new(report.Millis(5500))}
		r.Processes[5].Exit = &report.Exit{}
		page := show(t, browser, r)
		page.expect(`$("#p4 .life").style.width === "50%" && $("#p5 .life.fading").offsetWidth > 100`)
	})
	t.Run("a large job", func(t *testing.T) {
		r := reporttest.Large(5000, false)
		r.Processes[4000].Leaked = true
		r.Processes[4000].Exit = nil
		r.Processes[3000].CPU = new(report.Millis(700))
		page := show(t, browser, r)
		page.shows(selected, "5000")
		page.expect(listed + ` === "1000,1001,1002,1003,1004,1005,1006,4000,5000"`)
	})
	t.Run("under Jenkins", func(t *testing.T) {
		page := openUnder(t, browser, saved(t, reporttest.Starved()), jenkinsPolicy)
		page.expect(`$("#static-chart").getBoundingClientRect().height > 200`)
		page.shows("#static-chart", "peak 600 MiB")
		page.shows("#static-chart", "2 available")
		page.shows("#static-chart", "worker 1logs in✕pays by card")
		// Seven bands of memory, and three paces, two of which the charts of CPU have too.
		page.expect(`new Set(all("#static-chart > path[fill]").map((band) => getComputedStyle(band).fill)).size === 10`)
		page.shows("#findings", "1 of 2 tests waited for a CPU")
		page.shows("#mark-rows", "pays by card passed05.0 s3.0 s3.5 sstarved220 MiB0 B450 MiB")
		page.expect(`getComputedStyle($("td")).fontFamily.includes("sans-serif")`)
		page.expect(`all("tr").every((row) => row.offsetHeight < 100)`)
		page.expect(`all("button, input").every((control) => !control.checkVisibility())`)
	})
}
