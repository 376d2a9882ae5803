//go:build browsers

package page

import (
	"os"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/gate"
	"github.com/brood/brood/internal/report/reporttest"
	"github.com/brood/brood/internal/testkit/broodtest"
)

// painted is true if the chart has a pixel of the colour of the legend's first band.
const painted = `(() => {
	const c = $("#chart canvas"), want = getComputedStyle($("#legend i")).backgroundColor;
	const d = c.getContext("2d", {}).getImageData(0, 0, c.width, c.height).data;
	for (let i = 0; i < d.length; i += 4) if ("rgb(" + d.slice(i, i + 3).join(", ") + ")" === want) return true;
})()`

const selected = "[aria-selected=true]"

func TestPage(t *testing.T) {
	t.Parallel()
	browser := launch(t)
	made := func(t *testing.T, r *report.Report) tab {
		return open(t, browser, broodtest.WriteReport(t, r, t.TempDir()+"/r.json"))
	}

	t.Run("a real job", func(t *testing.T) {
		page := open(t, browser, "../../testdata/reports/v1.json")
		page.expect(`$("section").id === "leaks"`)
		page.shows("#legend", "renderer")
		page.expect(painted)
		page.do(chromedp.Click(chromedp.CSS("#holders a")))
		page.shows(selected, "renderer")
		page.shows("#detail", "--type=renderer")
	})
	t.Run("shared memory", func(t *testing.T) {
		r := reporttest.Sampled()
		gate.Limits{MaxMemory: new(uint64(8 << 30))}.Judge(r)
		page := made(t, r)
		page.shows(".lead", "Sampled peak at 1.4 s600 MiB 200 MiB private + 400 MiB shared")
		page.shows(".limit", "120 MiB page cache")
		page.shows("main", "the true peak may be anywhere from 550 MiB upwards: memory was only sampled")
		page.shows("#legend", "At the peak: 600 MiBshared 400 MiB")
		page.shows("#legend", "--max-memory of 8.00 GiB")
		page.expect(painted)
		page.shows("#holders tr", "400 MiBshared memory")
		page.shows("#marks tr", "up to 200 MiB private and 400 MiB shared")
	})
	t.Run("samples without shared memory", func(t *testing.T) {
		r := reporttest.Counted()
		r.Timeline[1].SharedBytes = nil
		page := made(t, r)
		page.shows("#memory h2", "Private memory")
		page.shows("#legend", "At the peak: 400 MiB")
	})
	t.Run("keyboard", func(t *testing.T) {
		page := made(t, reporttest.Troubled())
		page.do(chromedp.KeyEvent(kb.Tab + kb.Enter))
		page.expect(`getComputedStyle(document.body).backgroundColor === "rgb(14, 17, 22)"`)

		page.do(chromedp.Focus(chromedp.ID("chart")), chromedp.KeyEvent(kb.ArrowRight))
		page.shows("#legend", "At 4.29 s: 400 MiB")
		page.shows("#legend", "pays by card")
		page.do(chromedp.KeyEvent("+"))
		page.shows("#axis", "6.54 s")
		page.do(chromedp.KeyEvent("0"))

		page.do(slash(), chromedp.KeyEvent("leaked"))
		page.shows("#found", "2 of 10")
		page.do(chromedp.KeyEvent(kb.Enter + kb.ArrowDown))
		page.shows("#detail", "worker (pid 1008)")
		page.do(slash(), chromedp.KeyEvent(kb.Backspace+kb.Enter+kb.ArrowDown+kb.ArrowLeft))
		page.expect(`all("[role=treeitem]").length === 5`)
		page.do(chromedp.KeyEvent(kb.ArrowRight + kb.ArrowRight))
		page.shows(selected, "zygote")
	})
	t.Run("hostile names", func(t *testing.T) {
		page := made(t, reporttest.Named("<!--<script>"+reporttest.Attack))
		page.shows("#marks", "</script><img src=x onerror=alert(1)>")
		page.shows("#detail", "</script><img src=x onerror=alert(1)>")
		page.expect(`all("img").length === 0 && all("script").length === 2`)
		page.expect(`!/[\x1b\x9b\u202e]/.test(document.body.innerText)`)
	})
	t.Run("50,000 processes in a chain", func(t *testing.T) {
		page := made(t, reporttest.Large(50_000, true))
		page.do(chromedp.Click(chromedp.ID("notable")), chromedp.Focus(chromedp.ID("tree")), chromedp.KeyEvent(kb.End))
		page.shows(selected, "51006")
		page.expect(`all("*").length < 2000`)
		page.do(slash(), chromedp.KeyEvent("31234"))
		page.shows("#found", "1 of 50,007")
		page.shows(selected, "31234")
	})
	t.Run("no samples and no times", func(t *testing.T) {
		path := t.TempDir() + "/r.json"
		if err := os.WriteFile(path, []byte(reporttest.Minimal), 0o644); err != nil {
			t.Fatal(err)
		}
		page := open(t, browser, path)
		page.shows("#memory", "no samples")
		page.shows("#tree", "renderer")
	})
	t.Run("an open job with nothing in it", func(t *testing.T) {
		page := made(t, &report.Report{Schema: report.Schema, Job: report.Job{Open: true}, Timeline: []report.Sample{{}}})
		page.shows("h1", "still open")
		page.do(slash(), chromedp.KeyEvent("x"+kb.Enter+kb.ArrowDown+kb.ArrowLeft+kb.Enter))
		page.shows("#found", "0 of 0")
	})
}
