package emulator

// This architecture patches code without a breakpoint, so its emulation needs no care.
func isEmulated() bool { return false }
