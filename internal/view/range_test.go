package view_test

import (
	"html"
	"strings"
	"testing"

	"github.com/brood/brood/internal/report/reporttest"
	"github.com/brood/brood/internal/view/summary"
)

func TestEveryViewShowsAWideRangeAndNoNarrowOne(t *testing.T) {
	narrow := reporttest.Counted()
	reporttest.SetPeak(narrow, 597, 600, 603)
	silent := allOutputs(t, narrow, narrow, summary.Style{})
	wide := allOutputs(t, narrow, reporttest.Doubted(), summary.Style{})
	for _, name := range []string{
		"summary", "markdown", "html", "annotations", "diff summary", "diff quiet", "diff markdown", "diff annotations",
	} {
		out := strings.Join(strings.Fields(strings.ReplaceAll(html.UnescapeString(wide[name]), `\`, "")), " ")
		if !strings.Contains(out, "from 410 MiB to 850 MiB: up to 190 MiB were given back with MADV_FREE; the daemon nx") {
			t.Errorf("the %s lacks the range or a doubt:\n%.3000s", name, out)
		}
		if strings.Contains(silent[name], "597 MiB") {
			t.Errorf("the %s shows a narrow range", name)
		}
	}
}
