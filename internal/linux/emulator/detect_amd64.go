package emulator

import "sync"

// hypervisorName returns the first four letters of the name that CPUID gives for the hypervisor.
func hypervisorName() uint32

// isEmulated asks only once, since CPUID traps to the hypervisor.
var isEmulated = sync.OnceValue(func() bool { return hypervisorName() == 'T'|'C'<<8|'G'<<16|'T'<<24 })
