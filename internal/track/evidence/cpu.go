package evidence

import (
	"github.com/brood/brood/internal/track/engine"
	"github.com/brood/brood/internal/track/model/cpu"
)

// UnknownShortage returns a clause that says why a job's waits for a CPU, or their cause, are unknown. It is empty if
// they are known.
func UnknownShortage(s *engine.Snapshot) string {
	switch {
	case !s.KeepsWaits:
		return "this kernel keeps no waiting time"
	case !s.CPU.Time.HasWaits():
		return "polling missed the processes that used most of the CPU time"
	case s.CPU.Cause == cpu.NoSupply:
		return "/proc/stat does not show what else ran on the job's CPUs"
	}
	return ""
}
