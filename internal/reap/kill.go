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
	termGrace   = 5 * time.Second
	killGrace   = 5 * time.Second
	freezeGrace = time.Second
	longestNap  = 50 * time.Millisecond
)

// UpdateFunc returns the selection as lineage has it now.
type UpdateFunc func(context.Context) leak.Selection

// Kill ends the targets and their descendants. It sends SIGTERM and SIGCONT,
// waits up to 5 s, and then sends SIGKILL, also to children born meanwhile.
// update, unless nil, is asked again and again for those.
//
// It returns within about 12 s, with a result for each Leak among the targets.
// Cancelling ctx does not cut it short, which could leave processes stopped.
func Kill(ctx context.Context, selection leak.Selection, update UpdateFunc) map[event.ID]*KillResult {
	return newKiller(context.WithoutCancel(ctx), update).run(selection, nil)
}

// run cuts the wait after SIGTERM short once hurry is closed.
func (k *killer) run(selection leak.Selection, hurry <-chan struct{}) map[event.ID]*KillResult {
	k.apply(selection)
	k.freeze()
	k.orphanFinder.tags = tagAll(k.deepestFirst())
	if !k.repeat(termGrace, hurry, k.terminate) {
		k.freeze()
		if !k.repeat(killGrace, nil, k.kill) {
			k.noteRunaways()
		}
	}
	k.noteSurvivors()
	return k.results
}

// freeze stops the targets, so that none can fork and then die unseen, which
// would leave its child to init with no trace of where it came from.
func (k *killer) freeze() {
	deadline, wasStill := time.Now().Add(freezeGrace), false
	for {
		born := k.look()
		if wasStill && !born || time.Now().After(deadline) {
			return
		}
		wasStill = true
		for _, t := range slices.Backward(k.deepestFirst()) {
			if !t.stopped && !k.orphanFinder.hangsUpOthers(t.ID) {
				t.stopped, wasStill = k.signal(t, unix.SIGSTOP), false
			} else if t.stopped && t.state == 'R' {
				wasStill = false // It may be in the middle of a fork.
			}
		}
		time.Sleep(time.Millisecond)
	}
}

// repeat calls send for each target until a look finds none, and reports
// whether that was within the limit.
func (k *killer) repeat(limit time.Duration, hurry <-chan struct{}, send func(*target)) bool {
	deadline := time.Now().Add(limit)
	for nap, quiet := time.Millisecond, false; ; nap = min(2*nap, longestNap) {
		targets := k.deepestFirst()
		for _, t := range targets {
			send(t)
		}
		// The look that saw the last exit may have begun before its last fork.
		if quiet && len(targets) == 0 {
			return true
		}
		if time.Now().After(deadline) {
			return false
		}
		if len(targets) > 0 {
			select {
			case <-hurry:
				return false
			case <-time.After(nap):
			}
		}
		quiet = !k.look() && len(targets) == 0
	}
}

func (k *killer) terminate(t *target) {
	if !t.terminated {
		t.terminated, t.stopped = true, false
		k.signal(t, unix.SIGTERM, unix.SIGCONT)
	}
}

func (k *killer) kill(t *target) {
	if !t.killed {
		t.killed = k.signal(t, unix.SIGKILL)
	}
}

// deepestFirst lists the running targets that can be signalled.
func (k *killer) deepestFirst() []*target {
	targets := slices.DeleteFunc(slices.Collect(maps.Values(k.running)), func(t *target) bool { return t.refusal != nil })
	lineage.SortDeepestFirst(targets, func(t *target) int { return t.Depth }, func(a, b *target) int { return a.Compare(b.ID) })
	return targets
}

// signal goes through the process's /proc directory, opened and checked against
// its start time. That is a pidfd for this very process, even where /proc
// belongs to an outer PID namespace and its numbers are not ours.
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
	case err == nil, errors.Is(err, unix.ESRCH), !t.MayRun():
	case process.IsGone(err):
		t.refusal = ErrHidden
	case errors.Is(err, unix.EINVAL):
		t.refusal = ErrOtherNamespace
	default:
		t.refusal = fmt.Errorf("could not be signalled: %w", err)
	}
	return err == nil
}

// signature lets a brood that tracks the target tell this SIGKILL from an outsider's.
// The other signals stay plain, because the target's handlers can read what comes with them.
func signature(signal unix.Signal) *unix.Siginfo {
	const siQueue = -1 // The kernel passes a sender's own siginfo on only with a negative code.
	if signal != unix.SIGKILL {
		return nil
	}
	return &unix.Siginfo{Signo: int32(signal), Errno: event.KillSignature, Code: siQueue}
}

func (k *killer) noteSurvivors() {
	for _, id := range slices.SortedFunc(maps.Keys(k.running), process.ID.Compare) {
		t, cause := k.running[id], ErrOutlivedKill
		if t.stopped && !t.killed {
			k.signal(t, unix.SIGCONT)
		}
		if t.state == 'D' {
			cause = fmt.Errorf("%w: it waits in the kernel, or is frozen", cause)
		}
		result := k.results[t.Leak]
		result.Survivors = append(result.Survivors, Survivor{id, nameOf(id), cmp.Or(t.refusal, cause)})
	}
}
