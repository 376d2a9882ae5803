package evidence

import (
	"strings"
	"testing"

	"github.com/brood/brood/internal/track/engine"
	"github.com/brood/brood/internal/track/model"
)

func TestMarkDoubtsLeaveTheEvidenceComplete(t *testing.T) {
	for want, notes := range map[string]model.MarkNotes{
		"with `brood init jest` and `brood init pytest`)": {OutdatedAdapters: []string{"jest", "jest worker", "pytest"}},
		"with `brood init HARNESS`)":                      {OutdatedAdapters: []string{"node run.js"}},
		"2 tests or steps have no figures":                {DroppedSpans: 2},
	} {
		s := &engine.Snapshot{Source: engine.BPF}
		s.MarkNotes = notes
		doubts, warnings := MarkDoubts(s), Warnings(s)
		if len(doubts) != 1 || !strings.Contains(doubts[0], want) || len(warnings) != 1 || warnings[0] != doubts[0] {
			t.Errorf("the doubts are %q and the warnings %q, want %q", doubts, warnings, want)
		}
		if gaps, _ := Gaps(s); len(gaps) > 0 {
			t.Errorf("%q: the gaps are %q", want, gaps)
		}
		if isBounded := PeakRange(s).Upper != nil; isBounded != (notes.DroppedSpans > 0) {
			t.Errorf("%q: the peak has an upper end: %v", want, isBounded)
		}
	}
}
