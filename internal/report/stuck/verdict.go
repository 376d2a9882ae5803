package stuck

import (
	"slices"

	"github.com/brood/brood/internal/report"
)

// judge sets the verdict of the chain that the search has found. isConclusive says that its waits explain a hang.
func (s *search) judge(chain *report.Chain, isConclusive bool) {
	last := s.chain[len(s.chain)-1]
	isBusy := slices.ContainsFunc(s.chain, func(s step) bool { return s.State == report.StateBusy })
	changed := s.lastChange(isConclusive || isBusy)
	if chain.Mark == "" {
		chain.Since = changed
	}
	// A wait is ordinary if other tests have taken as long, or if it is a small part of long work.
	const halfMinute report.Millis = 30_000
	age := s.now - s.Since
	isOrdinary := s.Kind == report.TestMark && age <= s.longestTest || s.now-changed < min(age/5, halfMinute)
	// A loop that polls uses too little to be busy, and more than an idle runtime's timers.
	usesCPU := slices.ContainsFunc(s.chain, func(s step) bool { return s.cpus() >= 0.05 })
	switch {
	case s.isRecent(changed):
		chain.Verdict = report.ChainProgressing
		chain.Deadlock = false
	case isBusy:
		chain.Verdict = report.ChainBusy
	case last.State == "":
		chain.Verdict = report.ChainUnknown
	case last.State != report.StateSuspended && slices.ContainsFunc(s.chain, step.hasMoved):
		chain.Verdict = report.ChainWaiting
		chain.Deadlock = false
	case chain.Deadlock, last.State == report.StateSuspended:
		chain.Verdict = report.ChainStuck
	case isOrdinary, usesCPU, s.sleepsAtPipe(), s.mayEndAtHelper(), last.wait != nil && last.wait.On == report.OnDisk:
		chain.Verdict = report.ChainWaiting
	case isConclusive, !s.isBusy && !s.hasSleeper && !mayGoOn(last):
		chain.Verdict = report.ChainStuck
	default:
		chain.Verdict = report.ChainWaiting
	}
}

// lastChange returns when the chain last changed. Unless it explains itself, the work that goes on around it counts.
func (s *search) lastChange(explainsItself bool) report.Millis {
	changed := s.Since
	if s.Name == "" && !explainsItself {
		changed = max(changed, s.lastProcessEvent)
	}
	for _, step := range s.chain {
		changed = max(changed, step.Started)
		if !explainsItself {
			changed = max(changed, step.lastChildExit)
		}
		if step.wait != nil && step.wait.Silent != nil {
			changed = max(changed, s.now-*step.wait.Silent)
		}
	}
	return changed
}

// sleepsAtPipe reports whether a process sleeps while another waits for it to read or to write. It may only be slow,
// or have no orders for a helper.
func (s *search) sleepsAtPipe() bool {
	has := func(holds func(*report.Wait) bool) bool {
		return slices.ContainsFunc(s.chain, func(s step) bool { return s.wait != nil && holds(s.wait) })
	}
	return has(func(w *report.Wait) bool { return isSleep(w) && blocksMain(w) }) && has(func(w *report.Wait) bool {
		return w.On == report.OnPipeWrite || w.On == report.OnPipeRead && w.Detail == report.Stdin
	})
}

// hasMoved reports whether a step's wait has just ended and begun again, as when data flows. Any child's end wakes a
// parent, and a timeout any thread.
func (s step) hasMoved() bool {
	return s.wait != nil && s.wait.IsNew && !s.wait.HasTimeout && s.wait.On != report.OnChild &&
		s.wait.On != report.OnThread
}

// mayEndAtHelper reports whether the last process reads what an earlier one has to write, while that one is not blocked
// on it. A question then looks just like a service with no work.
func (s *search) mayEndAtHelper() bool {
	earlier, last := s.chain[:len(s.chain)-1], s.chain[len(s.chain)-1]
	if last.wait == nil || last.wait.On != report.OnPipeRead || last.wait.Detail != report.Stdin {
		return false
	}
	return slices.ContainsFunc(earlier, func(s step) bool {
		return slices.Contains(last.wait.PIDs, s.PID) && (s.wait == nil || s.wait.Polled || s.wait.On == report.OnTimer)
	})
}

// mayGoOn reports whether an idle process could wake by itself, as far as is known.
func mayGoOn(s step) bool {
	// A chain ends at a wait for a child only if that child is too new to be listed.
	return s.Waits == nil || s.WaitsUnknown != "" || s.wait != nil && s.wait.On == report.OnChild || s.hasTimer()
}

func (n *node) hasTimer() bool {
	return slices.ContainsFunc(n.Waits, func(w report.Wait) bool { return w.HasTimeout || isSleep(&w) })
}

func isSleep(w *report.Wait) bool { return w.On == report.OnTimer && w.Detail != report.AnySignal }
