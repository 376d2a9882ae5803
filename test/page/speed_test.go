//go:build browsers

package page

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/brood/brood/internal/report/reporttest"
	view "github.com/brood/brood/internal/view/page"
)

// BenchmarkLargeSuites gives the milliseconds from each action until the browser has drawn its result.
func BenchmarkLargeSuites(b *testing.B) {
	const click = `$(%q).click()`
	actions := [][2]string{
		{"sort", fmt.Sprintf(click, "[data-key=cpu] button")},
		{"sort-names", fmt.Sprintf(click, "[data-key=name] button")},
		{"zoom", fmt.Sprintf(click, "#zoom-in")},
		{"search", `$("#mark-search").value = "case 123"; $("#mark-search").dispatchEvent(new Event("input"))`},
	}
	browser := launch(b)
	for _, tests := range []int{20_000, 300_000} {
		b.Run(fmt.Sprint(tests), func(b *testing.B) {
			var html bytes.Buffer
			if err := view.Write(&html, reporttest.Suite(tests, 100)); err != nil {
				b.Fatal(err)
			}
			sums := map[string]float64{}
			for b.Loop() {
				page := serve(b, browser, html.Bytes(), "")
				sums["open"] += timed(page, "start = 0")
				for _, action := range actions {
					sums[action[0]] += timed(page, action[1])
				}
				page.shows("#mark-found", "found")
			}
			for name, sum := range sums {
				b.ReportMetric(sum/float64(b.N), name+"-ms")
			}
			b.ReportMetric(float64(html.Len())/(1<<20), "MiB")
		})
	}
}

// timed runs statements, and waits for the frame after them. They may set start to 0, the page's request.
func timed(p tab, statements string) float64 {
	p.Helper()
	evaluate[bool](p, `let start = performance.now();
		window.took = 0;`+statements+`;
		requestAnimationFrame(() => setTimeout(() => (window.took = performance.now() - start))); true`)
	p.expect("window.took")
	return evaluate[float64](p, "window.took")
}
