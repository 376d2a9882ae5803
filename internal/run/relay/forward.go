package relay

import (
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/brood/brood/internal/track/event"
)

const (
	// replaceAfter is when a witness ends that was signalled without brood. Its sender may be waiting for that.
	replaceAfter = 200 * time.Millisecond
	// confirmAfter is when the command must have got a signal that its witness has got.
	confirmAfter = time.Second
)

// Command is a child of brood's to which signals are passed on.
type Command struct {
	PID int
	// ForkedAt is a moment just before it was created. It has no copy of an earlier signal.
	ForkedAt  time.Time
	Witnesses *Witnesses
	// OnStop is called for a signal that asks brood to stop, before that is passed on.
	OnStop func(Signal)
	// Received reports whether a process other than brood has sent the command a signal since a moment. It is called
	// only for signals that ask to stop, and known is false if the tracker cannot tell.
	Received func(sig syscall.Signal, since time.Time) (received, known bool)
}

type forwarder struct {
	Command
	matcher
	// unconfirmed gets the shared signals that have had the time to reach the command, and idle the witnesses that
	// may have to be replaced.
	unconfirmed chan Signal
	idle        chan testimony
	done        <-chan struct{}
}

// ForwardUntil passes signals on to a command until done is closed. The command must not be collected before that.
func (r *Relay) ForwardUntil(command Command, done <-chan struct{}) {
	f := forwarder{Command: command, unconfirmed: make(chan Signal), idle: make(chan testimony), done: done}
	if parent := os.Getppid(); parent != 0 && parent == syscall.Getpgrp() {
		f.wrapper = parent
	}
	for {
		select {
		case <-done:
			return
		case sig := <-r.caught:
			f.onSignal(sig)
		case <-f.due():
			f.onDue(r.caught)
		case t := <-f.Witnesses.reports:
			f.hear(t)
		case t := <-f.idle:
			if t.witness.ended || t.witness != f.standIn() || slices.ContainsFunc(f.copies, t.isLike) {
				f.Witnesses.replace(t.witness)
			}
		case sig := <-f.unconfirmed:
			// A program that picks processes by their executable can signal brood and its witnesses alone.
			if received, known := f.Received(sig.Number, sig.at.Add(-event.SweepTime)); known && !received {
				f.forward(sig)
			}
		}
	}
}

func (f *forwarder) standIn() *witness { return f.Witnesses.standIn(f.PID) }

func (f *forwarder) hear(t testimony) {
	switch {
	case t.Number == ping:
		return
	case t.Number == 0:
		t.witness.ended = true
	case t.witness == f.standIn():
		f.addCopy(t.Signal)
	}
	// Only a sender that wants a process to end waits for it.
	if t.witness.ended || event.AsksToStop(t.Number) {
		sendAfter(replaceAfter, f.idle, t, f.done)
	}
}

func (f *forwarder) onSignal(sig Signal) {
	isEarly := sig.at.Before(f.ForkedAt)
	switch {
	case isEarly:
		f.Witnesses.sync(f.standIn(), f.hear)
		f.takeCopy(sig)
	case !f.Witnesses.sync(f.standIn(), f.hear) && f.cameFromTerminal(sig):
		sig.Shared = true
	default:
		sig.Shared = f.receive(sig)
	}
	if event.AsksToStop(sig.Number) {
		f.OnStop(sig)
	}
	if isEarly {
		f.forward(sig)
	} else if sig.Shared {
		f.confirmLater(sig)
	}
}

// cameFromTerminal needs no witness: the terminal signals its whole foreground group, except when it hangs up.
func (f *forwarder) cameFromTerminal(sig Signal) bool {
	return sig.fromKernel && sig.Number != syscall.SIGHUP && sig.Number != syscall.SIGCONT && inOurGroup(f.PID)
}

// onDue decides on the oldest held signal. One that brood has caught meanwhile comes first, since the witness's copy
// may belong to that.
func (f *forwarder) onDue(caught <-chan Signal) {
	f.Witnesses.sync(f.standIn(), f.hear)
	for range len(caught) {
		f.onSignal(<-caught)
	}
	if len(f.held) == 0 || time.Since(f.held[0].at) < holdTime {
		return
	}
	sig := f.release()
	if sig.Shared {
		f.confirmLater(sig)
		return
	}
	// A sender can also pick just brood and the command, as `pkill -f` does by their command lines.
	if sig.isTracked() && !f.isNearShared(sig) {
		if received, _ := f.Received(sig.Number, sig.at.Add(-mergeBefore)); received {
			return
		}
	}
	f.forward(sig)
}

// isTracked reports whether [Command.Received] may know of a signal.
func (s Signal) isTracked() bool { return event.AsksToStop(s.Number) && !s.fromKernel }

func (f *forwarder) confirmLater(sig Signal) {
	if sig.isTracked() {
		sendAfter(confirmAfter, f.unconfirmed, sig, f.done)
	}
}

func (f *forwarder) forward(sig Signal) {
	target := f.PID
	// Job control acts on whole groups, and the command may have made one that the shell does not know.
	if sig.Number == syscall.SIGTSTP || sig.Number == syscall.SIGCONT {
		if group, _ := syscall.Getpgid(f.PID); group == f.PID && inOurSession(f.PID) {
			target = -group
		}
	}
	_ = syscall.Kill(target, sig.Number) // This can fail if the command has changed its user.
}

func sendAfter[T any](delay time.Duration, to chan<- T, value T, done <-chan struct{}) {
	time.AfterFunc(delay, func() {
		select {
		case to <- value:
		case <-done:
		}
	})
}
