// Package relay passes the signals that brood gets on to its command, so that
// the command gets each once, as if brood were not there.
package relay

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"
)

// Relay holds the signals from Catch until Release. There can be one at a time.
type Relay struct {
	caught  chan os.Signal
	restore []func()
}

// SurviveBrokenPipes makes a write to a closed stdout or stderr an error, and
// not the end of brood. Ignoring SIGPIPE would do that for the command too.
func SurviveBrokenPipes() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }

// Catch keeps signals from ending brood. One that brood was started to ignore
// is left alone, and so stays ignored in the command.
func Catch() *Relay {
	r := &Relay{caught: make(chan os.Signal, 32)}
	for _, sig := range []syscall.Signal{
		syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2,
	} {
		if signal.Ignored(sig) {
			continue
		}
		signal.Notify(r.caught, sig)
		if sig == syscall.SIGINT || sig == syscall.SIGQUIT {
			r.restore = append(r.restore, watchSender(sig))
		}
	}
	return r
}

// Release gives the signals their usual effect again.
func (r *Relay) Release() {
	for _, restore := range r.restore {
		restore()
	}
	signal.Stop(r.caught)
}

// ForwardUntil passes signals to a child until done is closed. The child must
// not be collected before that. onStop is called before one that asks brood to stop.
func (r *Relay) ForwardUntil(child int, done <-chan struct{}, onStop func(syscall.Signal)) {
	for {
		select {
		case <-done:
			return
		case caught := <-r.caught:
			sig := caught.(syscall.Signal)
			// The terminal signals the whole group, which a child such as timeout has left.
			forward := !cameFromTerminal(sig) || !inOurGroup(child)
			if asksToStop(sig) {
				onStop(sig)
			}
			if forward {
				_ = syscall.Kill(child, sig) // a child that changed its user may be out of reach
			}
		}
	}
}

func inOurGroup(pid int) bool {
	group, err := syscall.Getpgid(pid)
	return err == nil && group == syscall.Getpgrp()
}

func asksToStop(sig syscall.Signal) bool {
	return sig == syscall.SIGINT || sig == syscall.SIGTERM || sig == syscall.SIGHUP
}

// TakeStop returns a signal that asks brood to stop and has not been passed on. When a
// whole group is signalled, a child can be seen to end first, with this shell status.
func (r *Relay) TakeStop(status int) (sig syscall.Signal, caught bool) {
	var patience time.Duration
	if asksToStop(syscall.Signal(status - 128)) {
		patience = 20 * time.Millisecond
	}
	for deadline := time.Now().Add(patience); ; time.Sleep(time.Millisecond) {
		for len(r.caught) > 0 {
			if sig := (<-r.caught).(syscall.Signal); asksToStop(sig) {
				return sig, true
			}
		}
		if !time.Now().Before(deadline) {
			return 0, false
		}
	}
}

// OnStop calls stop whenever brood is asked to stop, until ctx ends. If a signal
// has ended the command, a copy of it that reaches brood only now does not count.
func (r *Relay) OnStop(ctx context.Context, signalled bool, stop func()) {
	echo := time.After(100 * time.Millisecond)
	for listening := !signalled; ; {
		select {
		case <-ctx.Done():
			return
		case <-echo:
			listening = true
		case sig := <-r.caught:
			if listening && sig != syscall.SIGUSR1 && sig != syscall.SIGUSR2 {
				stop()
			}
		}
	}
}

// HadCtrlC reports whether brood's last SIGINT came from the terminal.
func HadCtrlC() bool { return cameFromTerminal(syscall.SIGINT) }

// DieOfInterrupt ends brood as Ctrl-C would have. A shell goes on with its loop
// after a mere status of 130. It returns in a container's first process, which cannot die so.
func DieOfInterrupt() {
	swapAction(syscall.SIGINT, &sigaction{}, nil)
	runtime.LockOSThread()
	_ = syscall.Tgkill(os.Getpid(), syscall.Gettid(), syscall.SIGINT)
}
