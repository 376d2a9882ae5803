//go:build !guest

package kernel

import "testing"

const (
	mixes      = 40
	stormForks = 50_000
	busyRounds = 50_000_000
)

// cgroupsForJobs returns none, since only a guest's cgroups may be changed.
func cgroupsForJobs(*testing.T) string { return "" }
