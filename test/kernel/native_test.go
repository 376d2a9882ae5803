//go:build !guest

package kernel

const (
	stormForks = 50_000
	busyRounds = 50_000_000
)
