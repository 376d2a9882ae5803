//go:build browsers

package page

import (
	"fmt"
	"testing"

	"github.com/brood/brood/internal/report/reporttest"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

func TestHistory(t *testing.T) {
	t.Parallel()
	browser := launch(t)
	dir := t.TempDir()
	for i, r := range reporttest.Runs(reporttest.Attack) {
		broodtest.WriteReport(t, r, fmt.Sprintf("%s/%d.json", dir, i))
	}
	html, err := testkit.Command(t, testkit.Brood(t), "history", dir, "--quiet", "--html", "-").Output()
	if err != nil {
		t.Fatal(err)
	}

	page := serve(t, browser, html, "")
	page.expect(`all("canvas").length === 5 && !$("img")`)
	// The step is at the 21st of 30 runs, and only a step has this colour.
	ofStep := `getComputedStyle($(".bad")).color`
	page.expect(painted("#chart-0", ofStep, 0.64, 0.7) + " && !" + painted("#chart-1", ofStep, 0, 1))
	page.drag("#chart-0", 0.5, 0.5)
	page.expect(`/^c1[45] · 50\d MiB · 2026-01-02/.test($("#chart-0 .readout").textContent)`)

	withoutScripts := serve(t, browser, html, jenkinsPolicy)
	withoutScripts.shows("table", "at c20peak memory502 MiB602 MiB+20%")
}
