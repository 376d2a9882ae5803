package bpf

import (
	"fmt"
	"time"
)

// backup is the program that runs behind a hook, and jumps to it through a map
// when the kernel has skipped it. c/backup.h says why.
type backup struct {
	of           hook
	program, via string
}

// backups is in the order of enum backed_hook.
var backups = [...]backup{
	{exitHook, broodProgBackUpExit, broodMapExitProgram},
	{execHook, broodProgBackUpExec, broodMapExecProgram},
	{forkHook, broodProgBackUpFork, broodMapForkProgram},
}

// attachBackups leaves out those that the kernel refuses. Their hooks' skipped
// runs then count as losses.
func (s *Source) attachBackups() {
	for _, b := range backups {
		if s.objects.maps[b.via].Put(uint32(0), s.objects.programs[b.of.program]) == nil {
			_ = s.attach(hook{b.of.name, b.program})
		}
	}
}

// skipCounter follows the events that have gone past a hook and its backup both.
type skipCounter struct {
	// needless counts the backup's jumps for which no run was skipped.
	needless uint64
	missed   uint64
}

// take returns how many there have been since the last call.
func (c *skipCounter) take(o *objects, index int) (uint64, error) {
	// A run may have been skipped just now, with the backup still to come.
	const patience = 20
	for attempt := 0; ; attempt++ {
		missed, err := c.read(o, index)
		if err != nil {
			return 0, err
		}
		if missed <= c.missed {
			c.missed = missed
			return 0, nil
		}
		if attempt == patience {
			missed, c.missed = missed-c.missed, missed
			return missed, nil
		}
		time.Sleep(time.Millisecond)
	}
}

func (c *skipCounter) read(o *objects, index int) (missed uint64, err error) {
	var backedUp [len(backups)]uint64
	if err := o.BackedUp.Get(&backedUp); err != nil {
		return 0, err
	}
	h := backups[index].of
	stats, err := o.programs[h.program].Stats()
	if err != nil {
		return 0, fmt.Errorf("count skipped runs of %s: %w", h.name, err)
	}
	if backedUp[index] > stats.RecursionMisses+c.needless {
		c.needless = backedUp[index] - stats.RecursionMisses
	}
	return stats.RecursionMisses + c.needless - backedUp[index], nil
}
