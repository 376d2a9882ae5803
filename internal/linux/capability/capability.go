// Package capability reads the Linux capabilities of brood's own process.
package capability

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// Set has one bit for each capability.
type Set uint64

// Effective returns the capabilities that the caller can use now.
func Effective() (Set, error) {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var halves [2]unix.CapUserData
	if err := unix.Capget(&header, &halves[0]); err != nil {
		return 0, fmt.Errorf("read brood's capabilities: %w", err)
	}
	return Set(halves[1].Effective)<<32 | Set(halves[0].Effective), nil
}

// Has reports whether the set contains a capability, such as unix.CAP_BPF.
func (s Set) Has(capability int) bool { return s&(1<<capability) != 0 }
