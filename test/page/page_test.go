//go:build browsers

package page

import (
	"fmt"
	"os"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/gate"
	"github.com/brood/brood/internal/report/reporttest"
)

// colourOf gives the colour of a legend's key, as painted takes it.
func colourOf(key string) string { return "getComputedStyle($(`" + key + "`)).backgroundColor" }

// painted is true if a part of the timeline has a pixel of a colour, between two fractions of its width.
func painted(part, colour string, from, to float64) string {
	return fmt.Sprintf(`(() => {
		const c = $("%[1]s canvas"), area = $("%[1]s .u-over"), want = %[2]s;
		const [x, width] = [area.offsetLeft + %[3]v * area.clientWidth, (%[4]v - %[3]v) * area.clientWidth];
		const copy = new OffscreenCanvas(c.width, c.height).getContext("2d", {willReadFrequently: true});
		copy.drawImage(c, 0, 0);
		const d = copy.getImageData(x, 0, width, c.height).data;
		for (let i = 0; i < d.length; i += 4) if ("rgb(" + d.slice(i, i + 3).join(", ") + ")" === want) return true;
	})()`, part, colour, from, to)
}

var memoryIsPainted = painted("#memory", colourOf("#memory-legend i"), 0, 1)

const selected = "[aria-selected=true]"

func TestPage(t *testing.T) {
	t.Parallel()
	browser := launch(t)

	t.Run("a real job", func(t *testing.T) {
		page := open(t, browser, "../../testdata/reports/v1.json")
		page.expect(`$("section").id === "leaks"`)
		page.shows("#memory-legend", "renderer")
		page.expect(memoryIsPainted)
		page.do(chromedp.Click(chromedp.CSS("#holders a")))
		page.shows(selected, "renderer")
		page.shows("#detail", "--type=renderer")
	})
	t.Run("stored reports have no empty chart", func(t *testing.T) {
		for _, name := range []string{"11a7099/suite", "11a7099/polled", "dbe4e3b/timeout", "dbe4e3b/polled"} {
			page := open(t, browser, "../../testdata/reports/"+name+".json")
			page.expect(memoryIsPainted)
			page.shows("#timeline", "no samples of CPU use")
			page.expect(`!$("#cpu") && !$("[data-key=starved]") && !/NaN|undefined|null/.test(document.body.innerText)`)
		}
	})
	t.Run("shared memory", func(t *testing.T) {
		r := reporttest.Sampled()
		gate.Limits{MaxMemory: new(uint64(8 << 30))}.Judge(r)
		page := show(t, browser, r)
		page.shows(".lead", "Sampled peak at 1.4 s600 MiB 200 MiB private + 400 MiB shared")
		page.shows(".limit", "120 MiB page cache")
		page.shows("main", "the true peak may be anywhere from 550 MiB upwards: memory was only sampled")
		page.shows("#memory-legend", "At the peak: 600 MiBshared 400 MiB")
		page.shows("#memory-legend", "--max-memory of 8.00 GiB")
		page.expect(memoryIsPainted)
		page.shows("#holders tr", "400 MiBshared memory")
		page.click("#mark-0")
		page.shows("#marks .facts", "private peak200 MiBWorker's shared peak400 MiB")
	})
	t.Run("samples without shared memory", func(t *testing.T) {
		r := reporttest.Counted()
		r.Timeline[1].SharedBytes = nil
		page := show(t, browser, r)
		page.shows("#memory h3", "Private memory")
		page.shows("#memory-legend", "At the peak: 400 MiB")
	})
	t.Run("keyboard", func(t *testing.T) {
		page := show(t, browser, reporttest.Troubled())
		page.do(chromedp.KeyEvent(kb.Tab + kb.Enter))
		page.expect(`getComputedStyle(document.body).backgroundColor === "rgb(14, 17, 22)"`)

		page.do(chromedp.Focus(chromedp.ID("chart")), chromedp.KeyEvent(kb.ArrowRight))
		page.shows("#memory-legend", "At 4.29 s: 400 MiB")
		page.shows("#lanes-readout", "pays by card")
		page.do(chromedp.KeyEvent("+"))
		page.shows("#found", "from 2.04 s to 6.54 s")
		page.do(chromedp.KeyEvent("0"))

		page.do(press("/"), chromedp.KeyEvent("leaked"))
		page.shows("#found", "2 of 10")
		page.do(chromedp.KeyEvent(kb.Enter + kb.ArrowDown))
		page.shows("#detail", "worker (pid 1008)")
		page.do(press("/"), chromedp.KeyEvent(kb.Backspace+kb.Enter+kb.ArrowDown+kb.ArrowLeft))
		page.expect(`all("[role=treeitem]").length === 5`)
		page.do(chromedp.KeyEvent(kb.ArrowRight + kb.ArrowRight))
		page.shows(selected, "zygote")
	})
	t.Run("hostile names", func(t *testing.T) {
		page := show(t, browser, reporttest.Named("<!--<script>"+reporttest.Attack))
		page.shows("#marks", "</script><img src=x onerror=alert(1)>")
		page.click("#mark-0")
		page.shows("#lanes-readout", "</script><img src=x onerror=alert(1)>")
		page.shows("#detail", "</script><img src=x onerror=alert(1)>")
		page.expect(`all("img").length === 0 && all("script").length === 2`)
		page.expect(`!/[\x1b\x9b\u202e]/.test(document.body.innerText)`)
	})
	t.Run("50,000 processes in a chain", func(t *testing.T) {
		page := show(t, browser, reporttest.Large(50_000, true))
		page.do(chromedp.Click(chromedp.ID("notable")), chromedp.Focus(chromedp.ID("tree")), chromedp.KeyEvent(kb.End))
		page.shows(selected, "51006")
		page.expect(`all("*").length < 2000`)
		page.do(press("/"), chromedp.KeyEvent("31234"))
		page.shows("#found", "1 of 50,007")
		page.shows(selected, "31234")
	})
	t.Run("no samples and no times", func(t *testing.T) {
		path := t.TempDir() + "/r.json"
		if err := os.WriteFile(path, []byte(reporttest.Minimal), 0o644); err != nil {
			t.Fatal(err)
		}
		page := open(t, browser, path)
		page.shows("#timeline", "no samples")
		page.expect(`all("canvas, #zoom").length === 0`)
		page.shows("#tree", "renderer")
	})
	t.Run("an open job with nothing in it", func(t *testing.T) {
		r := &report.Report{Schema: report.Schema, Job: report.Job{Open: true}, Timeline: []report.Sample{{}}}
		page := show(t, browser, r)
		page.shows("h1", "still open")
		page.do(press("/"), chromedp.KeyEvent("x"+kb.Enter+kb.ArrowDown+kb.ArrowLeft+kb.Enter))
		page.shows("#found", "0 of 0")
	})
}
