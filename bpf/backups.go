package bpf

import (
	"fmt"
	"time"
)

// backup is a program that runs after a hook, and jumps to the hook's program if the kernel has skipped that.
// c/backup.h explains why.
type backup struct {
	hook    hook
	program string
	// jumpTable is the map through which it makes the tail call.
	jumpTable string
}

// backups must be in the order of enum backed_hook.
var backups = [...]backup{
	{hook: exitHook, program: broodProgBackUpExit, jumpTable: broodMapExitProgram},
	{hook: execHook, program: broodProgBackUpExec, jumpTable: broodMapExecProgram},
	{hook: forkHook, program: broodProgBackUpFork, jumpTable: broodMapForkProgram},
}

// attachBackups attaches the backups that the kernel accepts. A hook works without its backup, but its skipped runs
// are then lost events.
func (s *Source) attachBackups() {
	for _, b := range backups {
		err := s.objects.maps[b.jumpTable].Put(uint32(0), s.objects.programs[b.hook.program])
		if err == nil {
			_ = s.attach(hook{b.hook.name, b.program})
		}
	}
}

// skipCounter counts the events that both a hook and its backup have missed.
type skipCounter struct {
	// extraJumps counts the backup's jumps to a hook that had not been skipped.
	extraJumps uint64
	// missed is the total at the last call of take.
	missed uint64
}

// take returns how many events the hook of backups[index] has missed since the last call.
func (c *skipCounter) take(o *objects, index int) (uint64, error) {
	// If the hook was skipped a moment ago, its backup is still to run. So a rise counts only if it lasts.
	const retries = 20
	for attempt := 0; ; attempt++ {
		total, err := c.readTotal(o, index)
		if err != nil {
			return 0, err
		}
		if total <= c.missed || attempt == retries {
			rise := total - min(total, c.missed)
			c.missed = total
			return rise, nil
		}
		time.Sleep(time.Millisecond)
	}
}

func (c *skipCounter) readTotal(o *objects, index int) (uint64, error) {
	var jumps [len(backups)]uint64
	if err := o.BackupJumps.Get(&jumps); err != nil {
		return 0, err
	}
	skipped, err := o.skippedRuns(backups[index].hook)
	if err != nil {
		return 0, err
	}
	if jumps[index] > skipped+c.extraJumps {
		c.extraJumps = jumps[index] - skipped
	}
	return skipped + c.extraJumps - jumps[index], nil
}

// skippedRuns returns how often the kernel has skipped a hook's program since it was loaded.
func (o *objects) skippedRuns(h hook) (uint64, error) {
	stats, err := o.programs[h.program].Stats()
	if err != nil {
		return 0, fmt.Errorf("count skipped runs of %s: %w", h.name, err)
	}
	return stats.RecursionMisses, nil
}
