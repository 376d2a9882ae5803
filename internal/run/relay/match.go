package relay

import (
	"slices"
	"syscall"
	"time"

	"github.com/brood/brood/internal/track/event"
)

const (
	// holdTime is how long a signal waits for a sender that has begun with brood to reach the other processes, as
	// systemd does.
	holdTime = 100 * time.Millisecond

	// A sender that signals brood and its group in one go means one signal, and the kernel would usually have merged
	// the two for the command. These are how far apart they may be. The second bound is tight, since by then the
	// command may have acted on the group's signal, and the sender on that.
	mergeBefore, mergeAfter = 20 * time.Millisecond, time.Millisecond
)

// matcher decides which of brood's signals the command has not got itself. It makes no system call.
type matcher struct {
	// held are brood's signals for which no copy has been seen yet, oldest first.
	held []Signal
	// copies are the witness's signals that brood has not got yet.
	copies []Signal
	// lastShared is the last of brood's signals of each number for which there was a copy.
	lastShared [32]Signal
	// wrapper is the PID of a parent such as timeout(1), which signals brood and then its group, or else 0. On a busy
	// machine those two can be far apart.
	wrapper int
}

func (s Signal) isLike(other Signal) bool {
	return s.Number == other.Number && s.Sender == other.Sender && s.fromKernel == other.fromKernel
}

// addCopy records a signal that the witness has got.
func (m *matcher) addCopy(sig Signal) {
	m.copies = append(slices.DeleteFunc(m.copies, sig.isLike), sig)
}

// takeCopy reports whether the witness has got sig too. A copy counts only once. A script can start a kill(1) for each
// process, so the sender does not matter for a copy from the same moment.
func (m *matcher) takeCopy(sig Signal) bool {
	m.copies = slices.DeleteFunc(m.copies, func(c Signal) bool { return sig.at.Sub(c.at) > event.SweepTime })
	before := len(m.copies)
	m.copies = slices.DeleteFunc(m.copies, func(c Signal) bool {
		return c.isLike(sig) || c.Number == sig.Number && sig.at.Sub(c.at).Abs() <= holdTime
	})
	if len(m.copies) == before {
		return false
	}
	m.lastShared[sig.Number] = sig
	return true
}

// isNearShared reports whether the command has got another signal of this number at about the same time.
func (m *matcher) isNearShared(sig Signal) bool {
	return sig.at.Sub(m.lastShared[sig.Number].at) < holdTime
}

// receive takes one of brood's signals, after the witness's up to now. It holds the signal, unless it is shared.
func (m *matcher) receive(sig Signal) (shared bool) {
	before, after := mergeBefore, mergeAfter
	if m.wrapper != 0 && sig.Sender == m.wrapper {
		before, after = holdTime, holdTime
	}
	if sig.Number == syscall.SIGCONT { // The kernel drops a pending TSTP too.
		m.held = slices.DeleteFunc(m.held, func(h Signal) bool { return h.Number == syscall.SIGTSTP })
	}
	last := m.lastShared[sig.Number]
	switch {
	case m.takeCopy(sig):
		m.held = slices.DeleteFunc(m.held, func(h Signal) bool { return h.isLike(sig) && sig.at.Sub(h.at) <= before })
	case !last.isLike(sig) || sig.at.Sub(last.at) > after:
		m.held = append(m.held, sig)
		return false
	}
	return true
}

// due fires when the oldest held signal has waited long enough. It is nil if none is held.
func (m *matcher) due() <-chan time.Time {
	if len(m.held) == 0 {
		return nil
	}
	return time.After(time.Until(m.held[0].at.Add(holdTime)))
}

// release returns the oldest held signal, after the witness's up to now.
func (m *matcher) release() Signal {
	sig := m.held[0]
	m.held = m.held[1:]
	sig.Shared = m.takeCopy(sig)
	return sig
}
