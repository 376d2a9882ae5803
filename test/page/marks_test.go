//go:build browsers

package page

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/reporttest"
)

const firstMark = "#mark-rows .name"

func TestTableOfMarks(t *testing.T) {
	t.Parallel()
	browser := launch(t)

	t.Run("every figure and every try", func(t *testing.T) {
		r := reporttest.Starved()
		r.Marks[0].Spans[0].Pace = new(report.Starved)
		page := show(t, browser, r)
		page.expect(`texts("#marks th").join() ===
			"Test,Outcome,Retries,Duration,CPU,Starved,Pace,Grew,Kept,Worker's peak"`)
		page.expect(`texts("#mark-rows tr:first-child td").join() ===
			"pays by card,✓passed,0,5.0 s,3.0 s,3.5 s,starved,220 MiB,0 B,450 MiB"`)
		page.shows("#mark-notes", "cover only its own worker")
		page.shows("#mark-notes", "The job's peak of 600 MiB covers all")
		page.shows("#mark-rows tr:last-child .pace", "waitinga try starved")
		page.shows("#mark-filters", "1 retried2 starved")
		page.click("#mark-0")
		page.expect(`texts(".span .outcome, .span .duration").join() === "✕failed,2.1 s,✓passed,500 ms"`)
	})
	t.Run("an unknown figure comes last", func(t *testing.T) {
		r := reporttest.Starved()
		r.Marks[1].KeptBytes = nil
		page := show(t, browser, r)
		for _, order := range []string{"descending", "ascending"} {
			page.click("[data-key=kept] button")
			page.shows("[aria-sort="+order+"]", "Kept")
			page.expect(`texts("#mark-rows .kept").join() === "50.0 MiB,unknown"`)
		}
	})
	t.Run("the table and the lanes lead to each other, and Back returns", func(t *testing.T) {
		page := show(t, browser, reporttest.Starved())
		page.drag("#lanes", 0.92, 0.92)
		page.shows("#lanes-readout", "Test: logs inA retry, passed, took 500 ms, 400 ms of CPU")
		page.click("#to-table")
		page.expect(`document.activeElement.textContent === "logs in" && onScreen(".mark.open")`)
		page.click(".span button")
		page.shows("#lanes-readout", "Test: logs inFailed, took 2.1 s")
		page.expect(`document.activeElement.id === "lanes-plot" && onScreen("#lanes")`)
		page.back()
		page.expect(`document.activeElement.matches(".span button") && onScreen(".span")`)
		page.shows("#lanes-readout", "A retry")
	})
	t.Run("by keyboard", func(t *testing.T) {
		page := show(t, browser, reporttest.Suite(40, 10))
		page.do(press("t"), chromedp.KeyEvent("t/ 9"))
		page.expect(`$("#mark-search").value === "t/ 9"`)
		page.do(chromedp.Focus(chromedp.ID("chart")), press("t"), chromedp.KeyEvent("starved"))
		page.shows("#mark-found", "4 found")
		// Test 39 is the slowest. Then come 29, 19 and 9, with 173, 103 and 133 ms.
		page.do(chromedp.KeyEvent(kb.Enter + kb.ArrowDown + kb.ArrowDown + kb.Enter + kb.Tab + kb.Tab + kb.Enter))
		page.shows("#lanes-readout b", "case 9")
		// The four workers take the tests in turn.
		page.do(chromedp.KeyEvent(kb.ArrowRight))
		page.shows("#lanes-readout b", "case 13")
		page.do(chromedp.KeyEvent(kb.Enter))
		page.expect(`document.activeElement.textContent.endsWith("case 13") && $("#mark-search").value === ""`)
	})
	t.Run("20,000 tests, each in a process of its own", func(t *testing.T) {
		page := show(t, browser, reporttest.Suite(20_000, 1))
		if words := drawn(page); counted(words, "worker") != 4 {
			t.Errorf("the lanes are not four: %q", words[:min(len(words), 20)])
		}
		page.expect(`all("*").length < 8000`)
		page.shows(".tiles", "Failed tests20 of 20,000 that ran")
		page.shows(firstMark, reporttest.SuiteTest(19_999))
		page.shows("#mark-filters", "20 failed400 retried2,000 starved")

		page.click("[data-key=name] button")
		page.click("#mark-next")
		page.shows("#mark-found", "16 to 30 of 20,000")
		page.expect(`$("` + firstMark + `").textContent === "` + reporttest.SuiteTest(15) + `"`)
		page.click("#mark-filters .failed")
		page.shows(firstMark, reporttest.SuiteTest(999))
		page.click("#mark-filters .failed")

		page.do(press("t"), chromedp.KeyEvent("CASE 12345"))
		page.shows("#mark-found", "1 found, of 20,000")
		page.click("#mark-12345")
		page.click("#mark-rows .link")
		page.shows("#lanes-readout", reporttest.SuiteTest(12345))
		if words := drawn(page); counted(words, "case 12345") != 1 {
			t.Errorf("the lanes have not zoomed to the test: %q", words)
		}
		page.back()
		page.expect(`$("#zoom-reset").ariaDisabled === "true" && onScreen("#mark-12345")`)
	})
}
