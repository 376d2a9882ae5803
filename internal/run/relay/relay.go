// Package relay passes the signals that brood gets on to its command, so that the command gets each once, as if
// brood were not there.
//
// A signal does not say whether it was sent to brood alone, or to its process group, or to every process in turn. In
// the last two cases the command has a copy of its own. Two idle processes, the [Witnesses], tell the cases apart:
// they get a copy whenever the command does.
package relay

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/brood/brood/internal/track/event"
)

// relayed lists the signals that are passed on. TTIN and TTOU are not, since they are about brood's own use of the
// terminal.
var relayed = append([]syscall.Signal{
	syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGALRM,
	syscall.SIGPWR, syscall.SIGWINCH, syscall.SIGTSTP, syscall.SIGCONT,
}, dumping...)

// Signal is one signal that a process has received.
type Signal struct {
	Number syscall.Signal
	// Sender is a PID. It is 0 for the kernel, and for a process outside brood's PID namespace.
	Sender int
	// Shared says that the command is known to have got it too.
	Shared bool

	fromKernel bool
	at         time.Time
}

// Relay catches signals from Catch until Release. Only one may exist at a time.
type Relay struct {
	notified chan os.Signal
	caught   chan Signal
	restore  []func()
}

// SurviveBrokenPipes makes a write to a closed stdout or stderr return an error instead of killing brood. Ignoring
// SIGPIPE would do the same, but the command would inherit that.
func SurviveBrokenPipes() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }

// Catch keeps signals from killing brood. A signal that was ignored when brood started is left alone, so that it
// stays ignored in the command.
func Catch() *Relay {
	r := &Relay{notified: make(chan os.Signal, 32), caught: make(chan Signal, 32)}
	for _, sig := range relayed {
		if !isIgnored(sig) {
			signal.Notify(r.notified, sig)
			r.restore = append(r.restore, watchSender(sig))
		}
	}
	signal.Stop(fatal)
	// Only the last sender is recorded, so it is read at once, however busy the reader of caught is.
	go func() {
		for sig := range r.notified {
			select {
			case r.caught <- lastReceived(sig.(syscall.Signal)):
			default:
			}
		}
	}()
	return r
}

// Release gives the signals their usual effect again.
func (r *Relay) Release() {
	for _, restore := range r.restore {
		restore()
	}
	notifyFatal()
	signal.Stop(r.notified)
	close(r.notified)
}

// PendingStop returns a caught signal that asks brood to stop and has not been forwarded. status is the child's
// shell status. If that shows such a signal, PendingStop waits briefly: when a whole process group is signalled,
// the child's exit can arrive before brood's own signal.
func (r *Relay) PendingStop(status int) (sig Signal, caught bool) {
	var wait time.Duration
	if event.AsksToStop(syscall.Signal(status - 128)) {
		wait = 20 * time.Millisecond
	}
	for deadline := time.Now().Add(wait); ; time.Sleep(time.Millisecond) {
		for len(r.caught) > 0 {
			if sig := <-r.caught; event.AsksToStop(sig.Number) {
				sig.Shared = true // Nothing was forwarded, so whatever the command got was its own copy.
				return sig, true
			}
		}
		if !time.Now().Before(deadline) {
			return Signal{}, false
		}
	}
}

// Listen calls stop whenever brood is asked to stop, until ctx ends. If signalled is set, a signal has just ended
// the command, and the first 100 ms are ignored so that a late copy of it does not count.
func (r *Relay) Listen(ctx context.Context, signalled bool, stop func(Signal)) {
	duplicatesOver := time.After(100 * time.Millisecond)
	for listening := !signalled; ; {
		select {
		case <-ctx.Done():
			return
		case <-duplicatesOver:
			listening = true
		case sig := <-r.caught:
			if sig.Number == syscall.SIGTSTP && underJobControl() {
				suspend(sig.Number)
			} else if listening && (event.AsksToStop(sig.Number) || slices.Contains(dumping, sig.Number)) {
				stop(sig)
			}
		}
	}
}

// HadCtrlC reports whether brood's last SIGINT came from the terminal.
func HadCtrlC() bool { return lastReceived(syscall.SIGINT).fromKernel }
