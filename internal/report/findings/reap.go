package findings

import (
	"github.com/brood/brood/internal/linux/pressure"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report"
)

// Reap is what one run of brood reap found and did.
type Reap struct {
	DryRun bool `json:"dry_run"`
	// Trees is never nil. The heaviest is first.
	Trees    []Result          `json:"trees"`
	Pressure *pressure.Reading `json:"pressure,omitempty"`
	Warnings []string          `json:"warnings"`
}

// WouldEnd is the outcome of a tree that --yes would have ended. A tree that is
// no leak, or is blocked, is [report.Left], and one that passed the first scan
// but not the second is [report.Spared].
const WouldEnd report.Outcome = "would_end"

// Result is a tree as it was last judged, and what became of it.
type Result struct {
	Tree
	Outcome report.Outcome `json:"outcome"`
	// OutcomeReason explains why it was spared or survived.
	OutcomeReason string `json:"outcome_reason,omitempty"`
	// Exited counts the exits that were observed, and Killed those of them that
	// followed SIGKILL.
	Exited    int        `json:"exited"`
	Killed    int        `json:"killed"`
	Survivors []Survivor `json:"survivors,omitempty"`
	// Removals has an entry for each profile that was to be removed. In a dry
	// run, one that would go has no reason.
	Removals []report.Profile `json:"profiles,omitempty"`
}

// Survivor is a process that was to be ended, and was not seen to exit.
type Survivor struct {
	process.ID
	Name   string `json:"name"`
	Reason string `json:"reason"`
}
