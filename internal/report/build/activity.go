package build

import (
	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/linux/wait"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/stuck"
	"github.com/brood/brood/internal/track/engine"
	"github.com/brood/brood/internal/track/model"
)

// ReportWithActivity is like [Report], and adds what each live member does and holds, and what an open job is stuck on.
func ReportWithActivity(look *engine.Look) *report.Report {
	r := Report(look.Snapshot)
	b := activityBuilder{builder: builder{Snapshot: look.Snapshot}, look: look}
	for i := range look.Processes {
		from := &look.Processes[i]
		activity, isAlive := look.Activities[process.IDFromEvent(from.ID)]
		if !isAlive || from.Ended {
			continue
		}
		p := &r.Processes[i]
		if p.Now == nil {
			p.Now = &report.Now{}
		}
		p.Now.Ports = activity.Ports
		p.Now.HoldsOutput = activity.HoldsOutput
		p.Now.Activity = b.activity(from, activity)
	}
	if r.Job.Open {
		r.Stuck = stuck.Find(r)
	}
	return r
}

type activityBuilder struct {
	builder
	look  *engine.Look
	spans spanIndex
}

func (b *activityBuilder) activity(p *model.Process, from wait.Activity) report.Activity {
	a := report.Activity{
		State: report.State(from.State), CPUs: from.CPUs, WaitsUnknown: from.Unknown,
		SuspendedBy: unix.SignalName(from.StopSignal),
	}
	if from.IsTraced {
		a.SuspendedBy = report.ByDebugger
	}
	if from.Waits != nil {
		a.Waits = make([]report.Wait, len(from.Waits))
	}
	for i := range from.Waits {
		a.Waits[i] = b.wait(p, &from.Waits[i])
	}
	return a
}

func (b *activityBuilder) wait(p *model.Process, from *wait.Wait) report.Wait {
	w := report.Wait{
		On: report.WaitKind(from.On), Detail: from.Detail, PIDs: append([]int{}, from.PIDs...),
		PIDsIncomplete: from.PIDsIncomplete, Main: from.Main, Polled: from.Polled, HasTimeout: from.HasTimeout,
		Opening: from.Opening, Accepted: from.Accepted, Sending: from.Sending, Unanswered: from.Unanswered,
		UnreadBytes: uint64(from.Unread), IsNew: from.IsNew,
	}
	for _, outsider := range from.Outsiders {
		sender := report.Sender{PID: outsider.PID, Name: outsider.Name}
		// The outsider's PID is that in the waiter's namespace, which may be below the job's.
		if p.Nesting != nil && p.Nesting.Init == b.Namespace {
			sender.NamespacePID = outsider.NamespacePID
		}
		w.Outsiders = append(w.Outsiders, sender)
	}
	if from.Silent != nil {
		w.Silent = new(report.MillisOf(*from.Silent))
	}
	if at, isKnown := b.look.SocketTimes[from.Socket]; isKnown {
		w.Opened = new(b.since(at))
		w.Mark = b.markAt(p, at)
	}
	return w
}
