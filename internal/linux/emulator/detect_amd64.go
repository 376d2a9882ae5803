package emulator

// hypervisorName returns the first four letters of the name that CPUID gives for the hypervisor.
func hypervisorName() uint32

func isEmulated() bool { return hypervisorName() == 'T'|'C'<<8|'G'<<16|'T'<<24 }
