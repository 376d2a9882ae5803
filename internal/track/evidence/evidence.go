// Package evidence explains in sentences what is missing from a snapshot. Both reports and package tracker use it.
package evidence

import (
	"fmt"

	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/internal/track/engine"
	"github.com/brood/brood/internal/track/event"
)

var lossReasons = [event.Causes]string{
	event.RingFull:   "%s lost: brood did not read them in time, and the kernel's ring was full",
	event.MapFull:    "%s lost: more processes ran at once than the kernel's map holds, or has memory for",
	event.RunSkipped: "%s lost: the kernel skipped a run of the hook for fork, exec, exit or marks",
}

// Gaps returns a sentence for each reason why a snapshot is incomplete, and
// how many events were lost. A complete snapshot has no reason.
func Gaps(s *engine.Snapshot) (reasons []string, lost uint64) {
	if s.Source == engine.Procfs {
		const format = "/proc was polled every %s, which misses short-lived processes, brief peaks and most exits"
		reasons = append(reasons, fmt.Sprintf(format, text.Duration(s.Interval)))
	}
	for cause, count := range s.Losses {
		if count > 0 {
			lost += count
			reasons = append(reasons, fmt.Sprintf(lossReasons[cause], text.Count(int(count), "event", "events")))
		}
	}
	if s.Lossy && lost == 0 {
		lost = 1
		reasons = append(reasons, "at least 1 event lost: the kernel's ring or map was full")
	}
	return append(reasons, s.Gaps...), lost
}

// Warnings returns a sentence for each missing detail that does not make a snapshot incomplete.
func Warnings(s *engine.Snapshot) (warnings []string) {
	if s.CutLines > 0 {
		warnings = append(warnings, text.Count(s.CutLines, "long command line was", "long command lines were")+
			" cut, as this job's events came faster than brood read them;"+
			" any --keep spares a process whose script or main class was lost")
	}
	return append(warnings, markWarnings(s)...)
}
