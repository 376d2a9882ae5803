package evidence

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brood/brood/internal/adapter"
	"github.com/brood/brood/internal/estimate"
	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/internal/track/engine"
	"github.com/brood/brood/internal/track/model"
)

// MarkDoubts returns a clause for each reason why the figures of the marks prove nothing.
func MarkDoubts(s *engine.Snapshot) (doubts []string) {
	if doubt := outdatedAdapters(s); doubt != "" {
		doubts = append(doubts, doubt)
	}
	if dropped := s.MarkNotes.DroppedSpans; dropped > 0 {
		doubts = append(doubts, fmt.Sprintf("%s no figures, as a job keeps %s names, or %s of them; split the suite",
			text.Count(dropped, "test or step has", "tests or steps have"),
			text.Number(model.MaxMarks), text.Bytes(model.MaxMarkNameBytes)))
	}
	if s.OmittedMarks > 0 {
		doubts = append(doubts, text.Count(s.OmittedMarks, "light mark is", "light marks are")+
			" left out until the job has ended")
	}
	return doubts
}

// outdatedAdapters returns a clause with the commands that update them, or "" if the job has none.
func outdatedAdapters(s *engine.Snapshot) string {
	var commands []string
	for _, label := range s.MarkNotes.OutdatedAdapters {
		if command := "`brood init " + harnessOf(label) + "`"; !slices.Contains(commands, command) {
			commands = append(commands, command)
		}
	}
	if len(commands) == 0 {
		return ""
	}
	return estimate.OutdatedAdapter + " (update it with " + strings.Join(commands, " and ") + ")"
}

// harnessOf returns the harness that a label such as "jest worker" names, or else a placeholder.
func harnessOf(label string) string {
	for _, a := range adapter.All {
		if strings.TrimSuffix(label, " worker") == a.Harness {
			return a.Harness
		}
	}
	return "HARNESS"
}

func markWarnings(s *engine.Snapshot) []string {
	warnings, notes := MarkDoubts(s), &s.MarkNotes
	if notes.UnlistedSpans > 0 {
		warnings = append(warnings, text.Count(notes.UnlistedSpans, "span of a mark is", "spans of marks are")+
			" not listed, as there were too many; the marks' own figures include them")
	}
	if notes.HasCutName {
		warnings = append(warnings, "a name of over 1,024 bytes was cut; marks that differ only after that count as one")
	}
	for _, warning := range notes.AdapterWarnings {
		warnings = append(warnings, "an adapter says: "+warning)
	}
	return warnings
}
