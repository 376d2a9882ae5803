package agent

import (
	"context"

	"github.com/brood/brood/internal/linux/wait"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/build"
	"github.com/brood/brood/internal/track/engine"
	"github.com/brood/brood/internal/track/event"
)

// A report is stored once, and its job's owner may read it. So whoever asks for one, it has only what /proc would show
// that owner.

// report builds a job's report, with what its live members do. abandoned means that the agent is stopping while the
// job is still open.
func (a *agent) report(ctx context.Context, j *job, snapshot *engine.Snapshot, abandoned bool) *report.Report {
	return a.reportLook(j, j.tracked.LookAt(ctx, snapshot, j.lookOptions()), abandoned)
}

func (a *agent) reportLook(j *job, look *engine.Look, abandoned bool) *report.Report {
	j.hideSenders(look.Snapshot)
	j.hideOutsiders(look)
	return a.addHosting(j, build.ReportWithActivity(look), abandoned)
}

// briefReport is like report, but reads neither waits nor ports.
func (a *agent) briefReport(j *job, snapshot *engine.Snapshot) *report.Report {
	j.hideSenders(snapshot)
	return a.addHosting(j, build.Report(snapshot), false)
}

func (a *agent) addHosting(j *job, r *report.Report, abandoned bool) *report.Report {
	hosting := build.Hosting{Shared: a.onlyPID == 0, Abandoned: abandoned, Container: j.Container}
	if j.capped {
		hosting.MaxListed = j.maxListed
	}
	build.SetEnvironment(r, j.surroundings)
	build.SetHosting(r, hosting)
	return r
}

// isRoots reports whether the host's root owns the job. A container's root is an ordinary user.
func (j *job) isRoots() bool { return j.UID == rootUID && j.Namespace == "" }

func (j *job) lookOptions() engine.LookOptions {
	if j.isRoots() {
		return engine.LookOptions{}
	}
	return engine.LookOptions{Viewer: &wait.Viewer{UID: j.UID, Namespace: j.Namespace}}
}

// hideSenders removes from the snapshot those senders of signals that the job's owner could not see in /proc.
func (j *job) hideSenders(s *engine.Snapshot) {
	if j.seesOtherUsers || j.isRoots() {
		return
	}
	for i, death := range s.Deaths {
		if kill := death.Kill; kill != nil && kill.Sender.UID != s.Owner {
			hidden := *kill
			hidden.Sender = event.Sender{}
			s.Deaths[i].Kill = &hidden
		}
	}
	for i := range s.Processes {
		if exit := &s.Processes[i].Exit; exit.Sender != nil && exit.Sender.UID != s.Owner {
			exit.Sender = nil
		}
	}
	for i, signal := range s.Signals {
		if signal.Sender.UID != s.Owner {
			s.Signals[i].Sender = event.Sender{}
		}
	}
}

// hideOutsiders is like hideSenders, for the holders of locks. /proc/locks shows their PIDs to everyone.
func (j *job) hideOutsiders(look *engine.Look) {
	if j.seesOtherUsers || j.isRoots() {
		return
	}
	for _, activity := range look.Activities {
		for _, w := range activity.Waits {
			for i := range w.Outsiders {
				if outsider := &w.Outsiders[i]; outsider.UID != j.UID {
					outsider.Name = ""
				}
			}
		}
	}
}
