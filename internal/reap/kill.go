package reap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/leak"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/lineage"
)

const (
	// termGrace is the time between SIGTERM and SIGKILL, and killTimeout is the wait after SIGKILL.
	termGrace       = 5 * time.Second
	killTimeout     = 5 * time.Second
	freezeTimeout   = time.Second
	maxPollInterval = 50 * time.Millisecond
)

// UpdateFunc returns the current selection, including the processes that were born since the last call.
type UpdateFunc func(context.Context) leak.Selection

// Kill terminates the targets and their descendants. It sends SIGTERM and SIGCONT, waits up to 5 s, and then sends
// SIGKILL. It also terminates children that are born meanwhile, for which it calls update repeatedly unless that is
// nil.
//
// Kill returns within about 12 s, with a result for each Leak among the targets. Cancelling ctx does not interrupt
// it, because that could leave processes stopped.
func Kill(ctx context.Context, selection leak.Selection, update UpdateFunc) map[string]*KillResult {
	return newKiller(context.WithoutCancel(ctx), update).run(selection, nil)
}

// run sends SIGKILL without further waiting once killNow is closed.
func (k *killer) run(selection leak.Selection, killNow <-chan struct{}) map[string]*KillResult {
	k.apply(selection)
	k.freeze()
	k.orphanFinder.tags = tagAll(k.deepestFirst())
	if !k.repeat(termGrace, killNow, k.terminate) {
		k.freeze()
		if !k.repeat(killTimeout, nil, k.kill) {
			k.recordRunaways()
		}
	}
	k.recordSurvivors()
	return k.results
}

// freeze stops the targets with SIGSTOP. Otherwise one could fork and exit between two scans, and leave an orphan
// whose origin is unknown.
func (k *killer) freeze() {
	deadline := time.Now().Add(freezeTimeout)
	allStopped := false
	for {
		born := k.scan()
		if allStopped && !born || time.Now().After(deadline) {
			return
		}
		allStopped = true
		for _, t := range slices.Backward(k.deepestFirst()) {
			if !t.stopped && !k.orphanFinder.hangsUpOthers(t.ID) {
				t.stopped = k.signal(t, unix.SIGSTOP)
				allStopped = false
			} else if t.stopped && t.state == 'R' {
				allStopped = false // It may be in the middle of a fork.
			}
		}
		time.Sleep(time.Millisecond)
	}
}

// repeat calls send for each target until a scan finds none left. It reports whether that happened within the
// timeout.
func (k *killer) repeat(timeout time.Duration, killNow <-chan struct{}, send func(*target)) bool {
	deadline := time.Now().Add(timeout)
	quiet := false
	for interval := time.Millisecond; ; interval = min(2*interval, maxPollInterval) {
		targets := k.deepestFirst()
		for _, t := range targets {
			send(t)
		}
		// One more scan must find nothing, because the scan that saw the last exit may have missed its last fork.
		if quiet && len(targets) == 0 {
			return true
		}
		if time.Now().After(deadline) {
			return false
		}
		if len(targets) > 0 {
			select {
			case <-killNow:
				return false
			case <-time.After(interval):
			}
		}
		quiet = !k.scan() && len(targets) == 0
	}
}

func (k *killer) terminate(t *target) {
	if !t.terminated {
		t.terminated = true
		t.stopped = false
		k.signal(t, unix.SIGTERM, unix.SIGCONT)
	} else if t.stopped { // It got SIGTERM before the others were frozen.
		t.stopped = false
		k.signal(t, unix.SIGCONT)
	}
}

func (k *killer) kill(t *target) {
	if !t.killed {
		t.killed = k.signal(t, unix.SIGKILL)
	}
}

// deepestFirst lists the running targets that can be signalled.
func (k *killer) deepestFirst() []*target {
	targets := slices.Collect(maps.Values(k.running))
	targets = slices.DeleteFunc(targets, func(t *target) bool { return t.signalErr != nil })
	depth := func(t *target) int { return t.Depth }
	lineage.SortDeepestFirst(targets, depth, func(a, b *target) int { return a.Compare(b.ID) })
	return targets
}

// signal sends through the process's /proc directory, after checking its start time. That descriptor acts as a
// pidfd, so it cannot reach another process, and works even if /proc belongs to an outer PID namespace.
func (k *killer) signal(t *target, signals ...unix.Signal) (sent bool) {
	err := process.With(t.ID, func(dir process.Dir) error {
		for _, signal := range signals {
			if err := unix.PidfdSendSignal(int(dir.Fd()), signal, signature(signal), 0); err != nil {
				return err
			}
		}
		return nil
	})
	switch {
	case err == nil, errors.Is(err, unix.ESRCH), !t.MayBeAlive():
	case process.IsGone(err):
		t.signalErr = ErrHidden
	case errors.Is(err, unix.EINVAL):
		t.signalErr = ErrOtherNamespace
	default:
		t.signalErr = fmt.Errorf("could not be signalled: %w", err)
	}
	return err == nil
}

// signature lets a brood that tracks the target distinguish this SIGKILL from an outsider's. Other signals get no
// signature, because the target's handlers could read it.
func signature(signal unix.Signal) *unix.Siginfo {
	const siQueue = -1 // The kernel passes a sender's own siginfo on only with a negative code.
	if signal != unix.SIGKILL {
		return nil
	}
	return &unix.Siginfo{Signo: int32(signal), Errno: event.KillSignature, Code: siQueue}
}

func (k *killer) recordSurvivors() {
	for _, id := range slices.SortedFunc(maps.Keys(k.running), process.ID.Compare) {
		t := k.running[id]
		if t.stopped && !t.killed {
			k.signal(t, unix.SIGCONT)
		}
		cause := ErrOutlivedKill
		if t.state == 'D' {
			cause = fmt.Errorf("%w: it waits in the kernel, or is frozen", cause)
		}
		result := k.results[t.Leak]
		result.Survivors = append(result.Survivors, Survivor{ID: id, Name: nameOf(id), Cause: cmp.Or(t.signalErr, cause)})
	}
}
