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
	// skippedRenames counts the skipped runs of the hook for marks.
	skippedRenames uint64
}

// take returns the losses since the last call.
func (c *lossCounters) take(o *objects, d *decoder) ([]event.Loss, error) {
	var losses []event.Loss
	add := func(account event.ID, before, now broodLosses) {
		for cause, count := range now.ByCause {
			if count -= before.ByCause[cause]; count > 0 {
				losses = append(losses, event.Loss{Cause: event.Cause(cause), Count: count, Account: account})
			}
		}
	}

	// A skipped run of a memory hook is no loss: the next one reads the counters anew.
	for i, b := range backups {
		missed, err := c.skipped[i].take(o, i)
		switch {
		case err != nil:
			return nil, err
		case missed > 0 && b.of == exitHook:
			c.skippedExit = true
		case missed > 0:
			losses = append(losses, event.Loss{Cause: event.RunSkipped, Count: missed})
		}
	}

	// Nearly every rename is an exec's, so a skipped one matters only where marks come this way.
	stats, err := o.programs[markHook.program].Stats()
	if err != nil {
		return nil, fmt.Errorf("count skipped runs of %s: %w", markHook.name, err)
	}
	if missed := stats.RecursionMisses - c.skippedRenames; missed > 0 && d.sawMark {
		losses = append(losses, event.Loss{Cause: event.RunSkipped, Count: missed})
	}
	c.skippedRenames = stats.RecursionMisses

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

	losers := o.maps[broodMapLosers]
	for range losers.MaxEntries() {
		var account broodIdentity
		var lost broodLosses
		err := losers.NextKey(nil, &account)
		if errors.Is(err, ebpf.ErrKeyNotExist) {
			break
		}
		if err == nil {
			err = losers.LookupAndDelete(&account, &lost)
		}
		if err != nil {
			return nil, fmt.Errorf("read the losses: %w", err)
		}
		add(d.id(account), broodLosses{}, lost)
	}
	return losses, nil
}

// TakeSkippedExit reports whether the kernel has skipped the exit hook and its backup
// since the last call. It does not say whose: /proc and [Source.Forget] do.
func (s *Source) TakeSkippedExit() bool {
	skipped := s.losses.skippedExit
	s.losses.skippedExit = false
	return skipped
}
