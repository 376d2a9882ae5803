package bpf

import (
	"errors"
	"fmt"

	"github.com/cilium/ebpf"

	"github.com/brood/brood/internal/track/event"
)

// lossCounters holds the values of the kernel's loss counters at the last read.
type lossCounters struct {
	total       uint64
	unaccounted broodLosses
	skipped     [len(backups)]skipCounter
	// skippedExit says that a process may have ended without an event.
	skippedExit bool
	// skippedRenames counts the skipped runs of markHook.
	skippedRenames uint64
}

// take returns the losses since the last call.
func (c *lossCounters) take(o *objects, d *decoder) ([]event.Loss, error) {
	var losses []event.Loss
	add := func(account event.ID, before, now broodLosses) {
		for cause, total := range now.ByCause {
			if count := total - before.ByCause[cause]; count > 0 {
				losses = append(losses, event.Loss{Cause: event.Cause(cause), Count: count, Account: account})
			}
		}
	}

	// The memory hooks are not checked: after a skipped run, the next one reads the counters again.
	for i, b := range backups {
		missed, err := c.skipped[i].take(o, i)
		switch {
		case err != nil:
			return nil, err
		case missed > 0 && b.hook == exitHook:
			c.skippedExit = true
		case missed > 0:
			losses = append(losses, event.Loss{Cause: event.RunSkipped, Count: missed})
		}
	}

	// Nearly every rename comes from an exec, so a skipped one matters only if an adapter has sent marks.
	skipped, err := o.skippedRuns(markHook)
	if err != nil {
		return nil, err
	}
	if skipped > c.skippedRenames && d.sawMark {
		losses = append(losses, event.Loss{Cause: event.RunSkipped, Count: skipped - c.skippedRenames})
	}
	c.skippedRenames = skipped

	var total uint64
	if err := o.LostTotal.Get(&total); err != nil || total == c.total {
		return losses, err
	}
	c.total = total

	var unaccounted broodLosses
	if err := o.Unaccounted.Get(&unaccounted); err != nil {
		return nil, err
	}
	add(event.ID{}, c.unaccounted, unaccounted)
	c.unaccounted = unaccounted

	accounts := o.maps[broodMapAccountLosses]
	for range accounts.MaxEntries() {
		var account broodIdentity
		var lost broodLosses
		err := accounts.NextKey(nil, &account)
		if errors.Is(err, ebpf.ErrKeyNotExist) {
			break
		}
		if err == nil {
			err = accounts.LookupAndDelete(&account, &lost)
		}
		if err != nil {
			return nil, fmt.Errorf("read the losses: %w", err)
		}
		add(d.id(account), broodLosses{}, lost)
	}
	return losses, nil
}

// TakeSkippedExit reports whether the kernel has skipped both the exit hook and its backup since the last call. The
// kernel does not say for which process. The caller can find that out from /proc and [Source.Forget].
func (s *Source) TakeSkippedExit() bool {
	skipped := s.losses.skippedExit
	s.losses.skippedExit = false
	return skipped
}
