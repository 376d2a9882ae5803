package tracker

import (
	"context"
	"strings"
	"time"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/build"
	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/internal/track/engine"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/view/digest"
)

// Explanation says what a tree is stuck on, or why its root has failed. Later versions may add fields.
type Explanation struct {
	// Activities says what each live process does.
	Activities map[ID]Activity
	// Chains says who waits for whom, the most telling first. It is empty once the root has ended.
	Chains []Chain
	// Failure is nil unless the root has ended and failed.
	Failure *Failure
	Deaths  []Death
	// Refusals is nil under [Options.Poll], which cannot see them.
	Refusals []Refusal

	findings []digest.Explanation
}

// String returns the lines with which brood's summary would begin, safe for a terminal. It is empty if there is nothing
// to explain. The wording may change.
func (e *Explanation) String() string {
	var lines []string
	for _, finding := range e.findings {
		lead := finding.Label + ": "
		for _, line := range finding.Lines {
			lines = append(lines, lead+text.Safe(line))
			lead = "  "
		}
	}
	return strings.Join(lines, "\n")
}

// watchTime is long enough to tell a busy process from one that wakes now and then.
const watchTime = 300 * time.Millisecond

// Explain looks at the tree, and stops no process for that. While the root runs, it watches the processes for 300 ms
// to see which are busy. If ctx ends first, the result has what was read by then.
func (t *Tracker) Explain(ctx context.Context) (*Explanation, error) {
	look, err := t.look(ctx)
	if err != nil {
		return nil, err
	}
	r := build.ReportWithActivity(look)
	e := &Explanation{Activities: map[ID]Activity{}, Failure: failureOf(r), findings: digest.Explain(r)}
	for i := range r.Processes {
		if p := &r.Processes[i]; p.Now != nil && p.Exit == nil {
			e.Activities[parseID(p.ID)] = activityOf(p.Now.Activity)
		}
	}
	e.Chains = convert(r.Stuck, chainOf)
	e.Deaths = convert(r.Deaths, deathOf)
	e.Refusals = convert(r.Limits, refusalOf)
	return e, nil
}

func (t *Tracker) look(ctx context.Context) (*engine.Look, error) {
	if err := t.job.Sync(); err != nil {
		return nil, err
	}
	select {
	case <-t.job.RootEnded():
	default:
		return t.job.Look(ctx, engine.LookOptions{Watch: watchTime})
	}
	snapshot, err := t.job.Snapshot()
	if err != nil {
		return nil, err
	}
	snapshot.Open = false // The tracking goes on, but the command's result is final.
	return t.job.LookAt(ctx, snapshot, engine.LookOptions{}), nil
}

// parseID returns the zero ID for an empty string. Any other comes from this process's own report, and so is valid.
func parseID(id string) ID {
	parsed, _ := event.ParseID(id)
	return ID{parsed}
}

// convert keeps a nil list nil, since that stands for unknown.
func convert[From, To any](list []From, one func(From) To) []To {
	if list == nil {
		return nil
	}
	converted := make([]To, len(list))
	for i, from := range list {
		converted[i] = one(from)
	}
	return converted
}

func senderOf(from *report.Sender) *Sender {
	if from == nil {
		return nil
	}
	return &Sender{PID: from.PID, Name: from.Name}
}
