package build

import (
	"strings"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/leak"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/reap"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/internal/track/model"
)

var sparedReasons = [...]string{
	leak.Kept:            "--keep names it or an ancestor",
	leak.RanBefore:       "it ran before the job began",
	leak.InOtherJob:      "it belongs to another open job",
	leak.OlderBrowser:    "its browser ran before the job began",
	leak.DesktopBrowser:  "it is a desktop browser: not headless, and with no test profile",
	leak.InContainer:     "--kill-leaks never signals a container's processes; --stop-containers stops the container",
	leak.OthersContainer: "the job did not start its container",
	leak.UnconfirmedRun:  "its container was restarted, and Docker did not confirm that the run is the job's",
	leak.KeptInContainer: "--keep names another process of its container",
}

// AddCleanup writes the result of a clean-up into the report, and warns about what was requested but could not be
// done.
func AddCleanup(r *report.Report, done reap.JobResult) {
	survived := 0
	for i := range r.Leaks {
		l := &r.Leaks[i]
		if result, ok := done.Leaks[l.Root]; ok {
			l.Outcome, l.Reason = outcome(result)
		} else if (done.KillLeaks || done.StopContainers) && done.Blocked != nil {
			l.Outcome, l.Reason = report.Spared, done.Blocked.Error()
		}
		if l.Outcome == report.Survived {
			survived++
		}
	}
	for _, removal := range done.Profiles {
		r.Profiles = append(r.Profiles, removal.Entry())
	}
	if done.Blocked != nil {
		warn(r, "clean-up left everything that the job started: %v", done.Blocked)
	}
	if done.LineageErr != nil {
		warn(r, "clean-up may have missed leaks, as it could not ask which of the job's processes still run: %v",
			done.LineageErr)
	}
	if done.StopContainers && r.Job.ContainerTracking == "" {
		warn(r, "--stop-containers stopped nothing, as the job was started with --containers=false")
	}
	for i := range r.Containers {
		c := &r.Containers[i]
		if err, tried := done.Containers[c.ID]; c.Restarting && tried && err == nil {
			warn(r, "--stop-containers stopped %s, which Docker kept restarting", c.Title())
		} else if c.Restarting && tried {
			warn(r, "clean-up could not stop %s, which Docker keeps restarting: %v", c.Title(), err)
		}
	}
	if survived > 0 {
		warn(r, "clean-up could not end %s", text.Count(survived, "leak", "leaks"))
	}
}

func outcome(result reap.LeakResult) (report.Outcome, string) {
	if result.NotStopped != nil {
		return report.Survived, result.NotStopped.Error()
	}
	if len(result.Survivors) > 0 {
		return report.Survived, result.Explain()
	}
	if len(result.Spared) == 0 {
		return report.Ended, ""
	}
	var reasons []string
	for _, why := range result.Spared {
		reasons = append(reasons, sparedReasons[why])
	}
	if result.Exited > 0 {
		reasons = append(reasons, text.Count(result.Exited, "other process", "other processes")+" of this tree ended")
	}
	return report.Spared, strings.Join(reasons, "; ")
}

// Survivors converts the tracker's survivors to the form that a [leak.Plan] takes, with the IDs that they have in the
// given namespaces. The result is never nil.
func Survivors(tracked []model.Survivor, n process.Numbering) []agentapi.Survivor {
	survivors := make([]agentapi.Survivor, len(tracked))
	for i, s := range tracked {
		id := n.ID(s.ID, s.Nesting)
		survivors[i] = agentapi.Survivor{
			ID: id.String(), PID: id.PID, StartTicks: process.IDFromEvent(id).StartTicks, Container: s.Container,
			LeakRoot: n.ID(s.LeakRoot, s.RootNesting).String(), Kept: s.Kept, InOtherJob: s.InOtherJob, Marks: s.Marks,
		}
		if s.Parent.PID != 0 {
			survivors[i].Parent = n.ID(s.Parent, s.ParentNesting).String()
		}
	}
	return survivors
}
