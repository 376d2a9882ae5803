package build

import (
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/internal/track/engine"
	"github.com/brood/brood/internal/track/model/memory"
)

func (b *builder) method() report.Method {
	if b.Sampling != nil && !b.Sampling.OnlyShared {
		return report.Sampled
	}
	return report.Counted
}

func (b *builder) memoryPeak(peak memory.Peak) report.MemoryPeak {
	if !peak.Known || !b.SharedKnown() {
		return report.MemoryPeak{}
	}
	return report.MemoryPeak{
		PeakSharedBytes: &peak.Shared, PeakMemoryBytes: &peak.Memory, PeakMemoryAt: new(b.since(peak.MemoryAt)),
	}
}

// sharedNow returns nil under sampling, which misses shared memory files that no process has mapped.
func (b *builder) sharedNow() *uint64 { return ptrIf(b.Sampling == nil && b.Peak.Known, b.Shared) }

func (b *builder) atMemoryPeak() []report.Part {
	if !b.Peak.Known || !b.SharedKnown() {
		return nil
	}
	var parts []report.Part
	// Each part is capped at what is left, or the rest would underflow and make the report unreadable.
	shared := min(b.SharedAtMemoryPeak, b.Peak.Memory)
	rest := b.Peak.Memory - shared
	for _, h := range b.AtMemoryPeak {
		private := min(h.Private, rest)
		parts = append(parts, report.Part{Process: &b.process(h.Process).ID, PrivateBytes: private})
		rest -= private
	}
	if rest > 0 {
		parts = append(parts, report.Part{PrivateBytes: rest})
	}
	if shared > 0 {
		parts = append(parts, report.Part{SharedBytes: shared})
	}
	return parts
}

func warnAboutSampling(r *report.Report, sampling *engine.Sampling) {
	if sampling != nil && sampling.Unreadable > 0 {
		warn(r, "brood may not read the PSS of %s, so their copied pages and shared memory are not counted",
			text.Processes(sampling.Unreadable))
	}
}
