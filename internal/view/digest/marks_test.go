package digest

import (
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/reporttest"
)

func TestUnknownKeptCountsOnlyTestsThatGrew(t *testing.T) {
	r := reporttest.Grown()
	if got := UnknownKept(r); got != "" {
		t.Errorf("with all known: %q", got)
	}
	r.Marks[1].KeptBytes = nil
	r.Marks = append(r.Marks, report.Mark{Kind: report.TestMark, Growth: report.Growth{GrewBytes: new(uint64(4096))}})
	if got := UnknownKept(r); got != "what 1 test kept is unknown" {
		t.Errorf("got %q", got)
	}
}
