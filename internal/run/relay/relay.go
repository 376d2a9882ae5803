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

// Relay catches signals from Catch until Release. Only one may exist at a time.
type Relay struct {
	caught  chan os.Signal
	restore []func()
}

// SurviveBrokenPipes makes a write to a closed stdout or stderr return an error instead of killing brood. Ignoring
// SIGPIPE would do the same, but the command would inherit that.
func SurviveBrokenPipes() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }

// Catch keeps signals from killing brood. A signal that was ignored when brood started is left alone, so that it
// stays ignored in the command.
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

// ForwardUntil passes signals on to a child until done is closed. The child must not be collected before that.
// onStop is called before a signal that asks brood to stop is passed on.
func (r *Relay) ForwardUntil(child int, done <-chan struct{}, onStop func(syscall.Signal)) {
	for {
		select {
		case <-done:
			return
		case caught := <-r.caught:
			sig := caught.(syscall.Signal)
			// The terminal has signalled the child too, unless it has left the process group, as timeout(1) does.
			forward := !cameFromTerminal(sig) || !inOurGroup(child)
			if asksToStop(sig) {
				onStop(sig)
			}
			if forward {
				_ = syscall.Kill(child, sig) // This can fail if the child has changed its user.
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

// PendingStop returns a caught signal that asks brood to stop and has not been forwarded. status is the child's
// shell status. If that shows such a signal, PendingStop waits briefly: when a whole process group is signalled,
// the child's exit can arrive before brood's own signal.
func (r *Relay) PendingStop(status int) (sig syscall.Signal, caught bool) {
	var wait time.Duration
	if asksToStop(syscall.Signal(status - 128)) {
		wait = 20 * time.Millisecond
	}
	for deadline := time.Now().Add(wait); ; time.Sleep(time.Millisecond) {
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

// OnStop calls stop whenever brood is asked to stop, until ctx ends. If signalled is set, a signal has just ended
// the command, and the first 100 ms are ignored so that a late copy of it does not count.
func (r *Relay) OnStop(ctx context.Context, signalled bool, stop func()) {
	duplicatesOver := time.After(100 * time.Millisecond)
	for listening := !signalled; ; {
		select {
		case <-ctx.Done():
			return
		case <-duplicatesOver:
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

// DieOfInterrupt kills brood with SIGINT, as Ctrl-C would have. A shell would continue its loop after a mere exit
// status of 130. It returns if brood is a container's first process, which that signal cannot kill.
func DieOfInterrupt() {
	swapAction(syscall.SIGINT, &sigaction{}, nil)
	runtime.LockOSThread()
	_ = syscall.Tgkill(os.Getpid(), syscall.Gettid(), syscall.SIGINT)
}
