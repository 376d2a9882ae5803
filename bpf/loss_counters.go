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
	skipped     uint64
}

// take returns the losses since the last call.
func (c *lossCounters) take(o *objects, d *decoder) ([]event.Loss, error) {
	var losses []event.Loss
	add := func(cause event.Cause, count uint64, account event.ID) {
		if count > 0 {
			losses = append(losses, event.Loss{Cause: cause, Count: count, Account: account})
		}
	}

	skipped, err := skippedRuns(o)
	if err != nil {
		return nil, err
	}
	add(event.RunSkipped, skipped-c.skipped, event.ID{})
	c.skipped = skipped

	var total uint64
	if err := o.LostTotal.Get(&total); err != nil || total == c.total {
		return losses, err
	}
	c.total = total

	var unaccounted broodLosses
	if err := o.Unaccounted.Get(&unaccounted); err != nil {
		return nil, err
	}
	add(event.RingFull, unaccounted.RingFull-c.unaccounted.RingFull, event.ID{})
	add(event.MapFull, unaccounted.MapFull-c.unaccounted.MapFull, event.ID{})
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
		add(event.RingFull, lost.RingFull, d.id(account))
		add(event.MapFull, lost.MapFull, d.id(account))
	}
	return losses, nil
}

// skippedRuns counts the times that the kernel did not run a hook because an
// interrupted run of it was still on that CPU.
func skippedRuns(o *objects) (uint64, error) {
	var skipped uint64
	for _, h := range tracepoints {
		stats, err := o.programs[h.program].Stats()
		if err != nil {
			return 0, fmt.Errorf("count skipped runs of %s: %w", h.name, err)
		}
		skipped += stats.RecursionMisses
	}
	return skipped, nil
}
