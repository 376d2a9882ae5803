//go:build !guest

package kernel

const (
	stormForks = 50_000
	// At 32 KiB each, more than the largest ring holds.
	ringfulOfExecs = 1200
)
