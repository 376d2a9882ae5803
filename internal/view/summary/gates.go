package summary

import (
	"fmt"
	"strings"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// mostGates is more than there are, and bounds what a file can claim.
const mostGates = 8

// gates explains each gate that did not pass, and lists the others.
func (s *screen) gates(gates []report.Gate) {
	label := "Gates"
	var passed []string
	for _, gate := range gates[:min(len(gates), mostGates)] {
		if gate.Verdict == report.Passed {
			passed = append(passed, "--"+gate.Name)
			continue
		}
		figure := squeeze(text.Safe(string(gate.Verdict)), figureWidth)
		s.row(label, text.Safe(figure), verdictInk(gate.Verdict), "--"+gate.Name+": "+gate.Message, 7)
		label = ""
	}
	if len(passed) > 0 {
		s.row(label, "passed", green, strings.Join(passed, ", "), 2)
	}
}

// sayGates gives each gate that did not pass one line, however long.
func (s *screen) sayGates(gates []report.Gate) {
	for _, gate := range gates[:min(len(gates), mostGates)] {
		if gate.Verdict != report.Passed {
			s.say(verdictInk(gate.Verdict), fmt.Sprintf("gate --%s %s:", gate.Name, gate.Verdict), gate.Message)
		}
	}
}

func verdictInk(verdict report.Verdict) ink {
	switch verdict {
	case report.Passed:
		return green
	case report.Failed:
		return red
	default:
		return yellow
	}
}
