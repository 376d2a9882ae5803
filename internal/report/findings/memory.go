package findings

// Memory is what ending some processes would free. It comes from PSS, which
// divides a page among those that map it. Nil is unknown.
type Memory struct {
	// MemoryBytes is the sum of the other two.
	MemoryBytes     *uint64 `json:"memory_bytes"`
	PrivatePSSBytes *uint64 `json:"private_pss_bytes"`
	SharedBytes     *uint64 `json:"shared_bytes"`
}

// NewMemory returns the memory with these private and shared parts.
func NewMemory(private, shared *uint64) Memory {
	return Memory{MemoryBytes: Sum(private, shared), PrivatePSSBytes: private, SharedBytes: shared}
}

// Plus adds by the rules of [Sum].
func (m Memory) Plus(other Memory) Memory {
	return NewMemory(Sum(m.PrivatePSSBytes, other.PrivatePSSBytes), Sum(m.SharedBytes, other.SharedBytes))
}
