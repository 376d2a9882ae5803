package reap

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// KillResult is the outcome for the processes of one tree, including those that were born meanwhile.
type KillResult struct {
	// Exited counts the observed exits. Killed counts those of them that followed SIGKILL.
	Exited, Killed int
	Survivors      []Survivor
}

// Survivor is a target that was not seen to exit.
type Survivor struct {
	process.ID
	Name  string
	Cause error
}

// These are the possible causes of a [Survivor], besides an error from sending a signal.
var (
	ErrProtected      = errors.New("is init, brood or one of its ancestors, which brood never signals")
	ErrHidden         = errors.New("could not be signalled: /proc hides it from this user")
	ErrOtherNamespace = errors.New("could not be signalled: it is outside brood's PID namespace")
	ErrOutlivedKill   = errors.New("outlived SIGKILL")
	ErrRunaway        = errors.New("forks and exits faster than it can be signalled")
)

// Explain says in one line which processes survived, and why.
func (r KillResult) Explain() string {
	const shown = 3
	var parts []string
	for _, s := range r.Survivors[:min(shown, len(r.Survivors))] {
		parts = append(parts, fmt.Sprintf("%s (%d) %v", s.Name, s.PID, s.Cause))
	}
	if more := len(r.Survivors) - shown; more > 0 {
		parts = append(parts, "and "+text.Count(more, "other", "others"))
	}
	return strings.Join(parts, "; ")
}

// nameOf avoids the name in the stat file, because a process title may have put arguments there.
func nameOf(id process.ID) string {
	running, _ := program.Read(id)
	return cmp.Or(running.Name, "a process")
}

// Removal is the outcome for one profile.
type Removal struct {
	// Path is empty if the command line was ambiguous.
	Path    string
	Removed bool
	// Err says why it was left. In a dry run it is nil for a profile that would be removed.
	Err error
}

// Entry returns the removal as reports list it.
func (r Removal) Entry() report.Profile {
	entry := report.Profile{Path: r.Path, Removed: r.Removed}
	if r.Err != nil {
		entry.Reason = r.Err.Error()
	}
	return entry
}
