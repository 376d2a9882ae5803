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

// PSS reads smaps_rollup. That is slow, since the kernel walks the page tables,
// and needs the right to trace the process. A process without memory gives a
// [NotResidentError].
func (p *Process) PSS() (PSS, error) {
	// The file fails alike for an ended process, an ended main thread and an
	// address space that exec has just replaced. Status tells them apart.
	const attempts = 3
	for range attempts {
		pss, err := fromLiveThread(p, "smaps_rollup", func(f file) (*PSS, bool, error) {
			pss, err := parseFile(f, parsePSS)
			if errors.Is(err, ErrGone) {
				return nil, false, nil
			}
			return &pss, true, err
		})
		if err != nil {
			return PSS{}, err
		}
		if pss != nil {
			return *pss, nil
		}
		memory, err := p.memory()
		if err != nil {
			return PSS{}, err
		}
		if memory.RSSBytes == nil {
			return PSS{}, &NotResidentError{p.pid}
		}
	}
	return PSS{}, fmt.Errorf("process %d: read PSS: this /proc has no smaps_rollup: %w", p.pid, errors.ErrUnsupported)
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
