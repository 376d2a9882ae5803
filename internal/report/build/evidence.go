package build

import (
	"fmt"

	"github.com/brood/brood/internal/engine"
	"github.com/brood/brood/internal/event"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

var lossReasons = [event.Causes]string{
	event.RingFull:   "%s lost: brood did not read them in time, and the kernel's ring was full",
	event.MapFull:    "%s lost: more processes ran at once than the kernel's map holds",
	event.RunSkipped: "%s perhaps lost: the kernel skipped a run of a hook",
}

// EvidenceOf says whether a snapshot is whole, and why not.
func EvidenceOf(s *engine.Snapshot) report.Evidence {
	var e report.Evidence
	if s.Source == engine.Procfs {
		e.Reasons = append(e.Reasons, fmt.Sprintf(
			"/proc was polled every %s, which misses marks, short-lived processes, brief peaks and most exits", text.Duration(s.Interval)))
	}
	for cause, count := range s.Losses {
		if count > 0 {
			e.LostEvents += count
			e.Reasons = append(e.Reasons, fmt.Sprintf(lossReasons[cause], text.Count(int(count), "event", "events")))
		}
	}
	if s.Lossy && e.LostEvents == 0 {
		e.LostEvents = 1
		e.Reasons = append(e.Reasons, "at least 1 event lost: the kernel's ring or map was full")
	}
	e.Reasons = append(e.Reasons, s.Gaps...)
	e.Complete = len(e.Reasons) == 0
	return e
}
