//go:build !guest

package kernel

const stormForks = 50_000
