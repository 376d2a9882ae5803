package procfs

import "cmp"

// Footprint is the private and shared memory of a process, or of several together.
// It leaves out page cache, which the kernel can drop. A page is divided among the
// processes that map it, so a sum counts it once. Nil means unknown.
type Footprint struct {
	PrivateBytes *uint64 // Pss_Anon plus SwapPss
	SharedBytes  *uint64 // Pss_Shmem; pages of tmpfs that nobody maps are not in it
	MemoryBytes  *uint64 // both together; nil unless both are known
}

func newFootprint(pid int, rollup Rollup) (Footprint, error) {
	f := Footprint{PrivateBytes: rollup.PrivatePSSBytes, SharedBytes: rollup.SharedPSSBytes}
	if f.PrivateBytes == nil || f.SharedBytes == nil {
		return f, nil
	}
	sum, ok := add(*f.PrivateBytes, *f.SharedBytes)
	if !ok {
		return Footprint{}, &OverflowError{pid}
	}
	f.MemoryBytes = &sum
	return f, nil
}

// Footprint sums the members' footprints by the rules of the snapshot's Total.
// It reads nothing, so the snapshot must have been taken with [Options.PSS].
// A sum beyond 64 bits is an [OverflowError].
func (s Snapshot) Footprint() (Footprint, error) {
	private, privateErr := total(s.Members, func(m *Sample) *uint64 { return m.Footprint.PrivateBytes })
	shared, sharedErr := total(s.Members, func(m *Sample) *uint64 { return m.Footprint.SharedBytes })
	memory, memoryErr := total(s.Members, func(m *Sample) *uint64 { return m.Footprint.MemoryBytes })
	if err := cmp.Or(privateErr, sharedErr, memoryErr); err != nil {
		return Footprint{}, err
	}
	return Footprint{PrivateBytes: private, SharedBytes: shared, MemoryBytes: memory}, nil
}
