package build

import (
	"cmp"
	"syscall"
	"time"

	"github.com/brood/brood/internal/reap"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/failure"
	"github.com/brood/brood/internal/text"
)

// Stop records why a job was stopped, and its state at that moment.
type Stop struct {
	// Reason holds the cause and its details. Its At is used only if Snapshot is nil.
	Reason report.Stopped
	// Snapshot is a report from the moment of the stop, or nil if none could be taken.
	Snapshot *report.Report
	// Result is the outcome of terminating the job, if brood has tried that.
	Result reap.TerminationResult
	// Shared says that the command has got the signal from its sender, and not from brood.
	Shared bool
	// Warnings are those that brood gave before it terminated the job.
	Warnings []string
	// EndedForStacks has the IDs of the processes that brood has ended by asking for their stacks.
	EndedForStacks []string
}

// IsOwnSignal reports whether the stop is none, because the job has signalled itself, as with `kill 0`. r is a report
// that is not older than the stop.
func (s Stop) IsOwnSignal(r *report.Report) bool { return s.Shared && sentByMember(r, s.Reason) }

// AddStop writes a stop into a report on the same job that is not older than the stop.
func AddStop(r *report.Report, stop Stop) {
	defer func() { r.Failure = failure.Find(r) }() // A stopped job has not failed by itself.
	stopped := stop.Reason
	if stop.IsOwnSignal(r) {
		if r.IsPolled() {
			removeStop(r) // Polling has taken the command's death for a stop.
		}
		return
	}
	if stopped.Cause == report.StoppedBySignal && stop.Snapshot == nil && r.Job.Stopped != nil {
		return // The tracker has seen the signal too, and knows more.
	}
	removeStop(r)
	stopped.Marks, stopped.Running = []string{}, []string{}
	if snapshot := stop.Snapshot; snapshot != nil {
		stopped.At = stopTime(snapshot, stopped.Signal, stop.Shared)
		if first := firstLike(snapshot.Job.Signals, stopped); first != nil {
			stopped.At = min(stopped.At, first.At)
			stopped.Sender = cmp.Or(first.Sender, stopped.Sender)
		}
		describeMoment(r, &stopped, snapshot)
	}
	r.Job.Stopped = &stopped
	excuseEnds(r, stop.EndedForStacks)
	for _, warning := range stop.Warnings {
		warn(r, "%s", warning)
	}
	if survivors := stop.Result.Survivors; len(survivors) > 0 {
		warn(r, "brood could not end all of the job: %s", reap.KillResult{Survivors: survivors}.Explain())
	}
	if why := stop.Result.LineageErr; why != nil {
		warn(r, "brood may have ended only a part of the job, as it could not ask which of its processes run: %v", why)
	}
}

// removeStop also removes the figures that finished processes had at that moment.
func removeStop(r *report.Report) {
	r.Job.Stopped = nil
	for i := range r.Processes {
		if p := &r.Processes[i]; p.Exit != nil {
			p.Now = nil
		}
	}
}

// describeMoment fills in the job's state at the time of a stop, from a snapshot that is not older. That may be r.
func describeMoment(r *report.Report, stopped *report.Stopped, snapshot *report.Report) {
	at := stopped.At
	stopped.Marks = snapshot.MarksAt(at)
	stopped.MemoryBytes = snapshot.MemoryAt(at)
	running := map[string]*report.Now{}
	for i := range snapshot.Processes {
		switch p := &snapshot.Processes[i]; {
		case p.Started > at:
		case p.Exit == nil:
			running[p.ID] = p.Now
		case *cmp.Or(p.Exit.At, p.Exit.NoticedAt, &at) > at:
			running[p.ID] = &report.Now{Memory: p.Exit.Memory}
		}
	}
	stopped.Running = []string{}
	for i := range r.Processes {
		p := &r.Processes[i]
		if now, ran := running[p.ID]; ran {
			stopped.Running = append(stopped.Running, p.ID)
			if p.Now == nil {
				p.Now = now
			}
		}
	}
}

const (
	// groupSignalWindow is how long before brood's snapshot a member can have died of the signal that brood received.
	groupSignalWindow = 500 * time.Millisecond
	// unseenSignalWindow is the same for a member whose status polling has missed. Only the time speaks for it.
	unseenSignalWindow = 50 * time.Millisecond
)

// stopTime returns when a job was stopped. A signal to the whole process group ends some members before brood can
// take a snapshot. In that case, the job was stopped just before the first of them exited.
func stopTime(snapshot *report.Report, signal *int, toGroup bool) report.Millis {
	at := snapshot.Job.Duration
	earliest, justNow := at-report.MillisOf(groupSignalWindow), at-report.MillisOf(unseenSignalWindow)
	for i := range snapshot.Processes {
		p := &snapshot.Processes[i]
		if signal == nil || p.Exit == nil {
			continue
		}
		exit, end := p.Exit, cmp.Or(p.Exit.At, p.Exit.NoticedAt)
		if end == nil || *end < earliest {
			continue
		}
		diedOfIt := exit.Signal != nil && *exit.Signal == *signal || exit.Code != nil && *exit.Code == 128+*signal
		vanished := toGroup && !hasExitStatus(p) && p.Started < justNow && *end >= justNow
		if diedOfIt || vanished {
			at = max(min(at, *end-report.MillisOf(time.Millisecond)), 0)
		}
	}
	return at
}

// AddOOMKills adds to a polled job's report the OOM kills in its cgroup, or on the host if ofHost is set. Polling
// does not see why a process died, so kills in the cgroup count only up to the number of members that could have
// been the victims.
func AddOOMKills(r *report.Report, kills uint64, ofHost bool) {
	if kills == 0 {
		return
	}
	suspects := 0
	for i := range r.Processes {
		exit := r.Processes[i].Exit
		if exit != nil && exit.Code == nil && (exit.Signal == nil || *exit.Signal == int(syscall.SIGKILL)) {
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
	warn(r, "the OOM killer ended %s %s while the job ran; polling cannot tell which",
		text.Processes(int(kills)), where)
}
