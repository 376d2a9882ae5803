// Package trees renders what brood ps, leaks and reap found, for a terminal.
// It shows every name whole, through [text.Safe].
package trees

import (
	"bufio"
	"fmt"
	"io"
	"time"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/findings"
	"github.com/brood/brood/internal/text"
)

// page keeps the first write error until it is flushed.
type page struct{ *bufio.Writer }

func newPage(w io.Writer) page { return page{bufio.NewWriter(w)} }

func (p page) line(format string, args ...any) {
	fmt.Fprintln(p, text.Safe(fmt.Sprintf(format, args...)))
}

func (p page) field(label, value string) {
	if value != "" {
		p.line("  %-8s %s", label, value)
	}
}

func (p page) finish(warnings []string) error {
	for _, warning := range warnings {
		p.line("")
		p.line("Warning: %s.", warning)
	}
	return p.Flush()
}

func title(tree findings.Tree) string { return fmt.Sprintf("%s (%d)", tree.Name, tree.RootPID) }

func userAndAge(tree findings.Tree) string {
	user := "user unknown"
	if tree.UID != nil {
		user = fmt.Sprintf("user %d", *tree.UID)
	}
	return fmt.Sprintf("%s, up %s", user, text.Duration(time.Duration(tree.AgeSeconds*float64(time.Second))))
}

// origin writes a tree's owner, jobs and profiles.
func (p page) origin(tree findings.Tree) {
	p.field("owner", owner(tree))
	for _, job := range tree.Jobs {
		state := "ended"
		if job.Open {
			state = "open"
		}
		p.field("job", fmt.Sprintf("%s of user %d, %s", job.ID, job.UID, state))
	}
	for _, profile := range tree.Profiles {
		switch {
		case profile.Path == "":
			p.field("profile", "unknown: "+profile.Err.Error())
		case tree.Harness != "" && profile.Path == *tree.Profile:
			p.field("profile", fmt.Sprintf("%s (%s)", profile.Path, tree.Harness))
		default:
			p.field("profile", profile.Path)
		}
	}
}

func owner(tree findings.Tree) string {
	o := tree.Owner
	switch {
	case o == nil && tree.Orphaned:
		return "gone (the agent can name the owners that it sees)"
	case o == nil:
		return "outside this PID namespace, or hidden"
	case !o.Ended:
		return fmt.Sprintf("%s (%d)", o.Name, o.PID)
	}
	fate := "ended"
	if o.Code != nil || o.Signal != nil {
		fate = (&report.Exit{Code: o.Code, Signal: o.Signal}).How()
	}
	if o.EndedAt != nil {
		fate += " at " + o.EndedAt.Local().Format(time.DateTime)
	}
	return fmt.Sprintf("%s (%d), %s", o.Name, o.PID, fate)
}
