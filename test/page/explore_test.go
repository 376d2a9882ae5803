//go:build browsers

package page

import (
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/reporttest"
	"github.com/brood/brood/internal/testkit/broodtest"
)

// drawn redraws the chart, and gives the words that are written on it.
const drawn = `(() => {
	const words = [], ctx = $("#chart canvas").getContext("2d");
	ctx.fillText = (text) => words.push(text);
	$("#zoom-reset").click();
	return words;
})()`

const listed = `all("[role=treeitem]:not(.context) > :nth-child(2)").map((pid) => pid.textContent).join()`

func TestExploringAPage(t *testing.T) {
	t.Parallel()
	browser := launch(t)
	saved := func(t *testing.T, r *report.Report) string { return broodtest.WriteReport(t, r, t.TempDir()+"/r.json") }
	made := func(t *testing.T, r *report.Report) tab { return open(t, browser, saved(t, r)) }

	t.Run("a retry is a span of its own", func(t *testing.T) {
		page := made(t, reporttest.Grown())
		page.expect(drawn + `.filter((text) => text === "logs in").length === 2`)
		page.do(chromedp.Focus(chromedp.ID("chart")), chromedp.KeyEvent(kb.End+strings.Repeat(kb.ArrowLeft, 20)))
		page.shows("#legend", "Test: pays by card.")
		page.shows("#legend", "jest 55.0 MiB")
		page.shows("#marks tr", "220 MiBpays by card")
		page.shows("#kept-most tr", "50.0 MiBlogs in")
		page.shows("main", "2 workers of 250 MiB each; 3 fit in 1000 MiB")
	})
	t.Run("a long name shows its end", func(t *testing.T) {
		r := reporttest.Grown()
		r.Marks[1].Name = strings.Repeat("checkout > ", 40) + "pays by card"
		made(t, r).expect(drawn + `.some((text) => /^….{20,200}pays by card$/.test(text))`)
	})
	t.Run("an end that two names share is not drawn", func(t *testing.T) {
		r := reporttest.Grown()
		end := strings.Repeat("checkout > ", 40) + "works"
		r.Marks[0].Name, r.Marks[1].Name = "a.js > "+end, "b.js > "+end
		page := made(t, r)
		page.expect(drawn + `.every((text) => !text.endsWith("works"))`)
		page.shows("#legend", "Test: a.js > "+end)
	})
	t.Run("zooming by mouse", func(t *testing.T) {
		page := made(t, reporttest.Clean())
		page.drag(0.7, 0.85)
		page.expect(listed + ` === "1000,1001,1002,1003,1006"`)
		page.shows("#found", "from 6.3")
		page.do(chromedp.KeyEvent(kb.ArrowRight))
		page.shows("#legend", "At 6.3")
		page.shows("#found", "from 6.3")
		page.do(chromedp.Click(chromedp.ID("zoom-reset")))
		page.expect(`$("#found").textContent === "7 listed"`)
	})
	t.Run("a phone", func(t *testing.T) {
		r := reporttest.Troubled()
		r.Marks[0].Name = strings.Repeat("unbroken", 30)
		page := made(t, r)
		screen := emulation.SetDeviceMetricsOverrideParams{Width: 360, Height: 740, DeviceScaleFactor: 2, Mobile: true}
		touch := emulation.SetTouchEmulationEnabledParams{Enabled: true}
		page.do(send(emulation.SetDeviceMetricsOverride, screen), send(emulation.SetTouchEmulationEnabled, touch))
		page.do(chromedp.Reload())
		page.expect(`document.documentElement.scrollWidth <= 360`)
		page.expect(`all(".size, .row > :nth-child(3)").every((cell) =>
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
		page := made(t, r)
		page.do(slash(), chromedp.KeyEvent("1005"))
		page.shows("#detail", "renderer (pid 1005)")
	})
	t.Run("a failed gate and an ended leak", func(t *testing.T) {
		r := reporttest.Troubled()
		r.Leaks[0].Outcome = report.Ended
		page := made(t, r)
		page.shows("h1", "failed --max-memory, --fail-on-leak: node test.js exited 0")
		page.expect(`document.title.includes("failed")`)
		page.do(slash(), chromedp.KeyEvent("1008"))
		page.shows(selected, "leaked, ended")
		page.expect(`!$("#detail").textContent.includes("running")`)
	})
	t.Run("polled lives", func(t *testing.T) {
		r := reporttest.Clean()
		r.Source = "procfs"
		r.Processes[4].Exit = &report.Exit{NoticedAt: new(report.Millis(5500))}
		r.Processes[5].Exit = &report.Exit{}
		page := made(t, r)
		page.expect(`$("#p4 .life").style.width === "50%" && $("#p5 .life.fading").offsetWidth > 100`)
	})
	t.Run("a large job", func(t *testing.T) {
		r := reporttest.Large(5000, false)
		r.Processes[4000].Leaked = true
		r.Processes[4000].Exit = nil
		page := made(t, r)
		page.shows(selected, "5000")
		page.expect(listed + ` === "1000,1001,1003,1004,1005,1006,5000"`)
	})
	t.Run("under Jenkins", func(t *testing.T) {
		page := openUnder(t, browser, saved(t, reporttest.Grown()), jenkinsPolicy)
		page.expect(`$("#static-chart").getBoundingClientRect().height > 200`)
		page.shows("#static-chart", "peak 600 MiB")
		page.expect(`new Set(all("#static-chart path[fill]").map((band) => getComputedStyle(band).fill)).size === 7`)
		page.expect(`getComputedStyle($("td")).fontFamily.includes("sans-serif")`)
		page.expect(`all("tr").every((row) => row.offsetHeight < 60)`)
		page.expect(`all("button, input").every((control) => !control.checkVisibility())`)
	})
}
