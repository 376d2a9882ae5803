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

// fail fails a gate and lists the processes that caused it. The message describes
// the first few, and says how many of the total it leaves out.
func fail(g *report.Gate, culprits []*report.Process, total int, describe func(int, *report.Process) string) {
	g.Verdict = report.Failed
	var names []string
	for i, p := range culprits {
		g.Processes = append(g.Processes, p.ID)
		if i < maxNamed {
			names = append(names, describe(i, p))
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

func withPeak(_ int, p *report.Process) string {
	return p.TitleWithPID() + " " + text.MaybeBytes(p.PeakPrivateBytes) + p.PeakedIn()
}
