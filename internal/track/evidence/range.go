package evidence

import "github.com/brood/brood/internal/track/engine"

// Range is where a job's true peak of memory lies, in bytes.
type Range struct {
	// Lower is what the job certainly held at one instant.
	Lower uint64
	// Upper is what it cannot have exceeded. It is nil if nothing bounds it.
	Upper *uint64
	// Doubts has a sentence for each cause of a wide range, such as "up to 190 MiB were given back with MADV_FREE".
	// It is empty if the range is within 2% or 8 MiB, and otherwise never.
	Doubts []string
}

// PeakRange returns the range of the job's peak of memory. The snapshot's Peak must be known.
func PeakRange(s *engine.Snapshot) Range {
	if s.Sampling != nil {
		return Range{Lower: s.Peak.Memory, Doubts: []string{"memory was only sampled"}}
	}
	return Range{Lower: s.Peak.Memory, Upper: new(s.Peak.Memory)}
}
