// Package capability tells which Linux capabilities brood has.
package capability

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// Set has one bit for each capability.
type Set uint64

// Effective returns the capabilities that the caller can use now.
func Effective() (Set, error) {
	var halves [2]unix.CapUserData
	if err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &halves[0]); err != nil {
		return 0, fmt.Errorf("read brood's capabilities: %w", err)
	}
	return Set(halves[1].Effective)<<32 | Set(halves[0].Effective), nil
}

// Has takes a number such as unix.CAP_BPF.
func (s Set) Has(capability int) bool { return s&(1<<capability) != 0 }
