package gate

import (
	"fmt"
	"strings"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

const (
	// maxCulprits bounds a gate's Processes, and maxNamed how many of them its message names.
	maxCulprits = 20
	maxNamed    = 3
)

// fail fails a gate, and lists the ID of the process behind each culprit. The message describes
// the first few, and says how many of the total it leaves out.
func fail[T any](g *report.Gate, culprits []T, total int, id, describe func(T) string) {
	g.Verdict = report.Failed
	var names []string
	for i, culprit := range culprits[:min(len(culprits), maxCulprits)] {
		g.Processes = append(g.Processes, id(culprit))
		if i < maxNamed {
			names = append(names, describe(culprit))
		}
	}
	if len(names) == 0 {
		return
	}
	if more := total - len(names); more > 0 {
		names = append(names, "and "+text.Count(more, "other", "others"))
	}
	g.Message += ": " + strings.Join(names, "; ")
}

// countGate returns a gate with a limit of 0 processes. Its verdict is Passed whatever the
// count: the caller fails it, because only the caller has the culprits.
func countGate(name string, count int, verb string) report.Gate {
	g := report.Gate{Name: name, Verdict: report.Passed, Value: new(uint64(max(count, 0))), Message: "no process " + verb}
	if count > 0 {
		g.Message = text.Processes(count) + " " + verb + ", over the limit of 0"
	}
	return g
}

func againstLimit(value, limit uint64) string {
	if value > limit {
		return fmt.Sprintf("%s, %s over the limit of %s", text.Bytes(value), text.Bytes(value-limit), text.Bytes(limit))
	}
	return fmt.Sprintf("%s, within the limit of %s", text.Bytes(value), text.Bytes(limit))
}

func idOf(p *report.Process) string { return p.ID }

func withPeak(p *report.Process) string {
	return p.TitleWithPID() + " " + text.MaybeBytes(p.PeakPrivateBytes) + p.PeakedIn()
}
