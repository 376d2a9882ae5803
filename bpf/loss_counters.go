package bpf

import (
	"errors"
	"fmt"

	"github.com/cilium/ebpf"

	"github.com/brood/brood/internal/event"
)

// lossCounters holds the values of the kernel's loss counters at the last read.
type lossCounters struct {
	total       uint64
	unaccounted broodLosses
	// skipped is by program.
	skipped map[string]uint64
	// skippedExit says that a process may have ended without an event.
	skippedExit bool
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

	unwitnessed, err := c.takeSkipped(o)
	if err != nil {
		return nil, err
	}
	if unwitnessed > 0 {
		losses = append(losses, event.Loss{Cause: event.RunSkipped, Count: unwitnessed})
	}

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

// takeSkipped looks at the runs that the kernel has skipped because another run
// of the same program was still on that CPU. Those of a memory hook are no loss,
// and a witness says whose a fork or an exec was. It returns how many can have
// gone past a hook and its witness both.
func (c *lossCounters) takeSkipped(o *objects) (unwitnessed uint64, err error) {
	if c.skipped == nil {
		c.skipped = map[string]uint64{}
	}
	fresh := func(h hook) uint64 {
		stats, statsErr := o.programs[h.program].Stats()
		if statsErr != nil {
			err = fmt.Errorf("count skipped runs of %s: %w", h.name, statsErr)
			return 0
		}
		before := c.skipped[h.program]
		c.skipped[h.program] = stats.RecursionMisses
		return stats.RecursionMisses - before
	}
	for h, witness := range witnesses {
		unwitnessed += min(fresh(witness), fresh(h))
	}
	if fresh(exitHook) > 0 {
		c.skippedExit = true
	}
	return unwitnessed, err
}

// TakeSkippedExit reports whether the kernel has skipped a run of the exit hook
// since the last call. It does not say whose: /proc and [Source.Forget] do.
func (s *Source) TakeSkippedExit() bool {
	skipped := s.losses.skippedExit
	s.losses.skippedExit = false
	return skipped
}
