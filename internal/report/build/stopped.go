package build

import (
	"syscall"
	"time"

	"github.com/brood/brood/internal/reap"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// Stop is why a job was stopped, and a report on it at that moment.
type Stop struct {
	// Why has the cause and its figure. Its At is used only without Then.
	Why report.Stopped
	// Then is nil if the job could not be looked at.
	Then *report.Report
	// Ended is what came of ending the job, if brood has tried.
	Ended reap.EndResult
}

// AddStop writes a stop into a report on the same job from then or later.
func AddStop(r *report.Report, stop Stop) {
	stopped := stop.Why
	stopped.Marks, stopped.Running = []string{}, []string{}
	if then := stop.Then; then != nil {
		at := momentOf(then, stopped.Signal)
		stopped.At, stopped.Marks, stopped.MemoryBytes = at, then.MarksAt(at), then.MemoryAt(at)
		running := map[string]*report.Now{}
		for i := range then.Processes {
			switch p := &then.Processes[i]; {
			case p.Started > at:
			case p.Exit == nil:
				running[p.ID] = p.Now
			case p.Exit.At != nil && *p.Exit.At > at:
				running[p.ID] = &report.Now{Memory: p.Exit.Memory}
			}
		}
		for i := range r.Processes {
			p := &r.Processes[i]
			if now, ran := running[p.ID]; ran {
				if stopped.Running = append(stopped.Running, p.ID); p.Now == nil {
					p.Now = now
				}
			}
		}
	}
	r.Job.Stopped = &stopped
	if survivors := stop.Ended.Survivors; len(survivors) > 0 {
		warn(r, "brood could not end all of the job: %s", reap.KillResult{Survivors: survivors}.Explain())
	}
	if why := stop.Ended.NoLineage; why != nil {
		warn(r, "brood may have ended only a part of the job, as it could not ask which of its processes run: %v", why)
	}
}

// groupSignalLead is how long before brood's look a member can have died of the same signal.
const groupSignalLead = 500 * time.Millisecond

// momentOf returns when a job was stopped. A signal to its whole group ends some
// members before brood can look, and then the moment is just before the first of them.
func momentOf(then *report.Report, signal *int) report.Millis {
	moment, earliest := then.Job.Duration, then.Job.Duration-report.MillisOf(groupSignalLead)
	for i := range then.Processes {
		exit := then.Processes[i].Exit
		if signal == nil || exit == nil || exit.At == nil || *exit.At < earliest {
			continue
		}
		if exit.Signal != nil && *exit.Signal == *signal || exit.Code != nil && *exit.Code == 128+*signal {
			moment = max(min(moment, *exit.At-report.MillisOf(time.Millisecond)), 0)
		}
	}
	return moment
}

// AddOOMKills tells a polled job of the kills in its cgroup, or else on the host.
// Polling sees no cause of death, so they count as far as members can have been the victims.
func AddOOMKills(r *report.Report, kills uint64, ofHost bool) {
	if kills == 0 {
		return
	}
	suspects := 0
	for i := range r.Processes {
		if exit := r.Processes[i].Exit; exit != nil && exit.Code == nil && (exit.Signal == nil || *exit.Signal == int(syscall.SIGKILL)) {
			suspects++
		}
	}
	where := "in the job's cgroup"
	if ofHost {
		where = "on the host"
	} else {
		r.Totals.OOMKilled = min(int(kills), suspects)
		r.Totals.Crashed += r.Totals.OOMKilled
		r.Totals.Deaths = new(*r.Totals.Deaths + r.Totals.OOMKilled)
	}
	warn(r, "the OOM killer ended %s %s while the job ran; polling cannot tell which", text.Count(int(kills), "process", "processes"), where)
}
