package summary

import (
	"fmt"
	"strings"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// maxGates bounds the output for a crafted report. brood itself has fewer gates.
const maxGates = 8

func hasPassed(gate report.Gate) bool { return gate.Verdict == report.Passed }

// gates explains the gates that have not passed, and lists the others.
func (s *screen) gates(gates []report.Gate, hint string) {
	label := "Gates"
	if s.troubledGates(gates, hint) > 0 {
		label = ""
	}
	s.passedGates(label, gates)
}

// troubledGates explains each gate that has not passed, and returns their number. The hint follows them.
func (s *screen) troubledGates(gates []report.Gate, hint string) (count int) {
	label := "Gates"
	for _, gate := range gates[:min(len(gates), maxGates)] {
		if !hasPassed(gate) {
			figure := prefix(text.Safe(string(gate.Verdict)), figureWidth)
			s.row(label, figure, verdictStyle(gate), "--"+gate.Name+": "+gate.Message)
			label = ""
			count++
		}
	}
	s.note(hint)
	return count
}

func (s *screen) passedGates(label string, gates []report.Gate) {
	var passed []string
	for _, gate := range gates[:min(len(gates), maxGates)] {
		if hasPassed(gate) {
			passed = append(passed, "--"+gate.Name)
		}
	}
	if len(passed) > 0 {
		s.row(label, "passed", green, strings.Join(passed, ", "))
	}
}

// logGates gives each gate that has not passed one line, however long.
func (s *screen) logGates(gates []report.Gate, hint string) {
	for _, gate := range gates[:min(len(gates), maxGates)] {
		if !hasPassed(gate) {
			s.logLine(verdictStyle(gate), fmt.Sprintf("gate --%s %s:", gate.Name, gate.Verdict), gate.Message)
		}
	}
	if hint != "" {
		s.logLine(faint, "note:", hint)
	}
}

// verdictStyle is for a gate that has not passed.
func verdictStyle(gate report.Gate) textStyle {
	if gate.FailsBuild {
		return red
	}
	return yellow
}
