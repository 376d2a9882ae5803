package procfs

import (
	"errors"
	"fmt"
)

// PSS is the proportional set size: each resident page, divided by the number
// of processes that map it. Unlike RSS, it can be summed.
type PSS struct {
	Bytes     uint64  // Pss
	AnonBytes *uint64 // Pss_Anon; nil if the kernel does not give it
}

// Rollup holds the totals of smaps_rollup. A figure is nil if the kernel does not give it.
type Rollup struct {
	PSS
	// PrivateBytes is anonymous memory plus swap, with every page in full.
	PrivateBytes *uint64
	// PrivatePSSBytes is the same with each page divided among the processes
	// that share it since a fork: Pss_Anon plus SwapPss.
	PrivatePSSBytes *uint64
	// SharedPSSBytes is Pss_Shmem: the process's part of the pages that it maps
	// from tmpfs, memfds, shared anonymous mappings and System V segments.
	SharedPSSBytes *uint64
	// SwapBytes is Swap, the part of PrivateBytes that is in swap. Unlike the swap
	// of a [Status], it includes the shared memory that the process maps.
	SwapBytes *uint64
	// LazyFreeBytes is LazyFree: the part of PrivateBytes that the process has given
	// back with MADV_FREE, and that the kernel has not taken yet.
	LazyFreeBytes *uint64
}

// PSS reads smaps_rollup. That is slow, since the kernel walks the page tables,
// and needs the right to trace the process. A process without memory gives a
// [NotResidentError].
func (p *Process) PSS() (PSS, error) { return readRollup(p, parsePSS) }

// Rollup is like [Process.PSS], and returns more of the file.
func (p *Process) Rollup() (Rollup, error) { return readRollup(p, parseRollup) }

func readRollup[T any](p *Process, parse func([]byte) (T, error)) (none T, _ error) {
	// Reading the file gives the same error for an ended process, an ended main thread and an
	// address space that exec has just replaced. If status still shows memory, it is worth a retry.
	const attempts = 3
	for range attempts {
		parsed, err := fromLiveThread(p, "smaps_rollup", func(f file) (*T, bool, error) {
			parsed, err := parseFile(f, parse)
			if errors.Is(err, ErrGone) {
				return nil, false, nil
			}
			return &parsed, true, err
		})
		if err != nil {
			return none, err
		}
		if parsed != nil {
			return *parsed, nil
		}
		memory, err := p.memory()
		if err != nil {
			return none, err
		}
		if memory.RSSBytes == nil {
			return none, &NotResidentError{p.pid}
		}
	}
	return none, fmt.Errorf("process %d: read PSS: this /proc has no smaps_rollup: %w", p.pid, errors.ErrUnsupported)
}

func parsePSS(data []byte) (PSS, error) {
	k := keyedFile{data: data}
	total, anon := k.size("Pss"), k.size("Pss_Anon")
	if total == nil {
		k.fail(malformed("Pss", "is missing"))
		return PSS{}, k.err
	}
	return PSS{*total, anon}, k.err
}

func parseRollup(data []byte) (Rollup, error) {
	pss, err := parsePSS(data)
	k := keyedFile{data: data, err: err}
	rollup := Rollup{
		PSS:             pss,
		PrivateBytes:    k.sum("Anonymous plus Swap", k.size("Anonymous"), k.size("Swap")),
		PrivatePSSBytes: k.sum("Pss_Anon plus SwapPss", pss.AnonBytes, k.size("SwapPss")),
		SharedPSSBytes:  k.size("Pss_Shmem"),
		SwapBytes:       k.size("Swap"),
		LazyFreeBytes:   k.size("LazyFree"),
	}
	return rollup, k.err
}
