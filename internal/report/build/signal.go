package build

import (
	"cmp"
	"slices"
	"syscall"
	"time"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/track/engine"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model"
	"github.com/brood/brood/procfs"
)

// SignalExpiresAfter is how long a command may take to end after a signal. One that runs on must have taken the
// signal to mean something else, such as a reload.
const SignalExpiresAfter = time.Minute

var (
	recipients = [...]report.Recipient{
		model.ToLauncher: report.ToBrood, model.ToRoot: report.ToCommand, model.ToMember: report.ToMember,
	}
	origins = [...]report.Origin{
		model.FromOutsider: report.FromOutsider, model.FromAncestor: report.FromAncestor,
		model.FromMember: report.FromMember,
	}
)

// addSignals lists the signals, and marks a closed job as stopped if one from outside has ended its command.
func (b *builder) addSignals(r *report.Report) {
	for _, s := range b.Signals {
		r.Job.Signals = append(r.Job.Signals, report.Signal{
			Number: s.Number, At: b.since(s.At), To: recipients[s.To], From: origins[s.From], Sender: b.sender(s.Sender),
		})
	}
	var stopped *report.Stopped
	switch {
	case r.Job.Open:
	case r.Job.Status == nil: // `brood job stop` has closed the job before its root ended.
		stopped = stopBySignal(r.Job.Signals, 0, r.Job.Duration)
	case b.Source == engine.Procfs:
		stopped = stopByUnseenSignal(b.process(b.Root).Exit)
	default:
		stopped = stopBySignal(r.Job.Signals, *r.Job.Status, *b.process(b.Root).Exit.At)
	}
	if stopped != nil {
		describeMoment(r, stopped, r)
		r.Job.Stopped = stopped
	}
}

// stopBySignal returns the stop of a command that has ended with a shell's status, or nil if no signal has led to that.
func stopBySignal(signals []report.Signal, status int, end report.Millis) *report.Stopped {
	var stopped *report.Stopped
	for _, s := range signals {
		if endedCommand(s, status, (end-s.At).Duration()) && (stopped == nil || stopped.To == report.ToMember) {
			stopped = &report.Stopped{Cause: report.StoppedBySignal, At: s.At, Signal: &s.Number, To: s.To, Sender: s.Sender}
		}
	}
	if stopped != nil {
		if first := firstLike(signals, *stopped); first != nil {
			stopped.At = first.At
		}
	}
	return stopped
}

// endedCommand reports whether a signal has led to the command's end, so long afterwards.
func endedCommand(s report.Signal, status int, took time.Duration) bool {
	diedOfIt := status == 128+s.Number
	switch {
	case s.From == report.FromMember || took < 0:
		return false
	case s.To == report.ToMember:
		// A command often ends when it loses a child, before a runner that begins with the children gets to it.
		return took < event.SweepTime && (diedOfIt || s.From == report.FromAncestor)
	}
	return diedOfIt || took < SignalExpiresAfter
}

// stopByUnseenSignal is for polling, which shows only that the command died of a signal, and not who sent it.
func stopByUnseenSignal(exit *report.Exit) *report.Stopped {
	if exit.Signal == nil || !event.AsksToStop(syscall.Signal(*exit.Signal)) {
		return nil
	}
	return &report.Stopped{
		Cause: report.StoppedBySignal, At: max(*exit.At-report.MillisOf(time.Millisecond), 0),
		Signal: new(*exit.Signal), To: report.ToCommand,
	}
}

// firstLike returns the signal with which the sender of a stop's signal began, or nil. By the time that it reaches
// the command or brood, the test that was running may be gone.
func firstLike(signals []report.Signal, stopped report.Stopped) *report.Signal {
	for i, s := range signals {
		isSameSender := senderPID(s.Sender) == senderPID(stopped.Sender)
		isRecent := (stopped.At - s.At).Duration() < event.SweepTime
		if stopped.Signal != nil && s.Number == *stopped.Signal && isSameSender && isRecent {
			return &signals[i]
		}
	}
	return nil
}

// ReadSender describes the process with a PID of brood's own namespace. It returns nil if that is out of sight.
func ReadSender(pid int) *report.Sender {
	if pid == 0 || !process.HasOurPIDs() {
		return nil
	}
	stat, _ := procfs.Default().Stat(pid) // A sender that has gone has no name.
	return &report.Sender{PID: pid, Name: stat.Name}
}

// sentByMember reports whether a member has sent brood the signal of a stop.
func sentByMember(r *report.Report, stopped report.Stopped) bool {
	if stopped.Sender == nil {
		return false
	}
	if !r.IsPolled() {
		return slices.ContainsFunc(r.Job.Signals, func(s report.Signal) bool {
			return s.To == report.ToBrood && s.From == report.FromMember && senderPID(s.Sender) == stopped.Sender.PID
		})
	}
	return slices.ContainsFunc(r.Processes, func(p report.Process) bool {
		endedBefore := p.Exit != nil &&
			(stopped.At-*cmp.Or(p.Exit.At, p.Exit.NoticedAt, &stopped.At)).Duration() > event.SweepTime
		return p.PID == stopped.Sender.PID && !endedBefore
	})
}

func senderPID(s *report.Sender) int {
	if s == nil {
		return 0
	}
	return s.PID
}
