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

// drawn redraws the lanes, by two changes of the theme, and gives the words that are written on them.
func drawn(p tab) []string {
	p.Helper()
	evaluate[bool](p, `const ctx = $("#lanes canvas").getContext("2d");
		window.words = [];
		// A resize can draw them again, so only the last drawing counts.
		let drawing = null;
		ctx.fillText = (text) => {
			if (!drawing) queueMicrotask(() => { [window.words, drawing] = [drawing, null]; });
			(drawing ??= []).push(text);
		};
		$("#theme").click(); $("#theme").click(); true`)
	p.expect("words.length")
	return evaluate[[]string](p, "words")
}

// counted returns how many of the words have a part.
func counted(words []string, part string) (n int) {
	for _, word := range words {
		if strings.Contains(word, part) {
			n++
		}
	}
	return n
}

func TestTimeline(t *testing.T) {
	t.Parallel()
	browser := launch(t)
	starved, busy, waiting := colourOf("#lanes .starved"), colourOf("#lanes .busy"), colourOf("#lanes .waiting")

	t.Run("pace and outcome", func(t *testing.T) {
		page := show(t, browser, reporttest.Starved())
		page.shows("main > :first-child", "Starved: 1 of 2 tests waited for a CPU: processes outside the job")
		page.shows("#cpu-legend", "On average: 0.59 of 2 available")
		page.shows("#wait-legend", "On average: 1")
		page.shows("#notes", "2 workers")
		page.shows("#browsers", "4.0 s of CPU, all threads together waited 7.0 s for a CPU, pace: starved")
		// The job takes 9 s. "pays by card" runs from 3 s to 8 s, between the two tries of "logs in".
		for range 2 {
			page.expect(painted("#lanes", waiting, 0.1, 0.33) + "&& !" + painted("#lanes", starved, 0, 0.33))
			page.expect(painted("#lanes", starved, 0.34, 0.88) + "&&" + painted("#lanes", busy, 0.89, 0.94))
			page.expect(painted("#wait", starved, 0.34, 0.88) + "&&" + painted("#cpu", busy, 0, 1))
			page.click("#theme")
		}
		words := drawn(page)
		for word, want := range map[string]int{"logs in": 2, "worker 1": 1, "worker 2": 0, "✕": 1, "✓": 1, "↻": 1} {
			if counted(words, word) != want {
				t.Errorf("want %q %d times in %q", word, want, words)
			}
		}
	})
	t.Run("all parts zoom together", func(t *testing.T) {
		page := show(t, browser, reporttest.Starved())
		for _, part := range []string{"#memory", "#cpu", "#lanes"} {
			page.drag(part, 0.5, 0.7)
			page.shows("#mark-found", "1 ran from 4.5 s to 6.3 s, of 2 in all")
			page.expect(painted("#lanes", starved, 0, 0.02) + "&& !" + painted("#lanes", waiting, 0, 1))
			page.expect(painted("#memory", colourOf("#memory .renderer"), 0, 0.02))
			page.shows("#wait-legend", "1.75")
			page.expect(`texts("#time-axis span").includes("5 s") && !texts("#time-axis span").includes("1 s")`)
			page.do(chromedp.KeyEvent("0"))
			page.expect(`$("#mark-found").textContent === "2 in all"`)
		}
		page.do(chromedp.Focus(chromedp.ID("chart")), chromedp.KeyEvent(kb.End+strings.Repeat(kb.ArrowLeft, 20)))
		page.shows("#cpu-legend", "At 7.2 s: 0.6 of 2")
		page.shows("#memory-legend", "jest 55.0 MiB")
		page.shows("#lanes-readout", "At 7.2 sworker 1 pays by card")
	})
	t.Run("the axis never repeats a label", func(t *testing.T) {
		r := reporttest.Starved()
		r.Job.Duration = 2 * 3600e3
		page := show(t, browser, r)
		faults := evaluate[[]string](page, `const faults = [], key = (key) =>
				$("#chart").dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
			for (const steps of [0, 1, 30, 99]) {
				key("0"); key("Home");
				for (let i = 0; i < steps; i++) key("ArrowRight");
				for (let zoom = 0; zoom < 24; zoom++) {
					for (const axis of ["#time-axis span", "#axis span"]) {
						const boxes = all(axis).map((label) => label.getBoundingClientRect());
						const overlap = boxes.some((box, i) => i && box.left < boxes[i - 1].right);
						if (overlap || !boxes.length || new Set(texts(axis)).size < boxes.length) faults.push(texts(axis).join());
					}
					if (/from (.*) to \1$/.test($("#found").textContent)) faults.push($("#found").textContent);
					key("+");
				}
			}
			faults`)
		if len(faults) > 0 {
			t.Errorf("%q", faults)
		}
		page.shows("#found", "from 1h58m47.9995")
	})
	t.Run("an unknown wait is not drawn as none", func(t *testing.T) {
		r := reporttest.Grown()
		r.CPU = report.CPU{Used: new(0.5), Unknown: "this kernel keeps no waiting time"}
		r.CPUTimeline = []report.CPUSample{{Used: 0.5}}
		page := show(t, browser, r)
		page.shows("#findings", "this kernel keeps no waiting time")
		page.expect(`$("#cpu-legend").textContent === "On average: 0.5" && !$("#wait")`)
		page.expect(`$("#lanes-legend").textContent === "pace unknown"`)
		page.shows("#mark-notes", "CPU, Starved, Pace.")
	})
	t.Run("long names", func(t *testing.T) {
		r := reporttest.Grown()
		groups := strings.Repeat("checkout > ", 40)
		r.Marks[1].Name = groups + "pays by card"
		if words := drawn(show(t, browser, r)); counted(words, "checkout > pays by card") != 1 {
			t.Errorf("the end of the name is not in %q", words)
		}
		r.Marks[0].Name, r.Marks[1].Name = "a.js > "+groups+"works", "b.js > "+groups+"works"
		page := show(t, browser, r)
		if words := drawn(page); counted(words, "works") > 0 || counted(words, "b.js > checkout") != 1 {
			t.Errorf("names that end alike must show their starts: %q", words)
		}
		page.shows("#lanes-readout", r.Marks[0].Name)
	})
}
