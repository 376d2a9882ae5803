package evidence

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/brood/brood/internal/estimate"
	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/internal/track/engine"
)

// PeakRange returns where the job's true peak of memory lies. It has doubts if it is wide, and none otherwise. The
// snapshot's Peak must be known.
func PeakRange(s *engine.Snapshot) estimate.Range {
	gaps, _ := Gaps(s)
	isCounted := s.Sampling == nil || s.Sampling.OnlyShared
	r := estimate.Range{Lower: s.Range.Proven, Best: s.Peak.Memory}
	// After a lost event the sums can be too high as well, and only what a sample has proven is certain.
	if isCounted && !s.Lossy {
		r.Lower = max(r.Lower, s.Range.Lower)
	}
	r.Lower = min(r.Lower, r.Best)

	causes := causesOfWidth(s)
	upper := max(s.Range.Upper, r.Best)
	var unbounded []string
	for _, d := range s.Daemons {
		name := fmt.Sprintf("%s (pid %d), a daemon in the job's workspace, worked while the job ran", d.Name, d.PID)
		if d.Growth == nil {
			unbounded = append(unbounded, name)
			continue
		}
		upper += *d.Growth
		causes = append(causes, cause{*d.Growth, name + " and grew by up to " + text.Bytes(*d.Growth)})
	}
	r.Upper = &upper
	if r.IsWide() {
		r.Doubts = mainCauses(causes, upper-r.Lower)
	}

	switch {
	case !isCounted:
		unbounded = append(unbounded, estimate.DoubtSampled)
	case len(gaps) > 0:
		unbounded = append(unbounded, estimate.DoubtIncomplete)
	}
	if !isCounted || s.Lossy {
		// The other causes describe the running sums, which do not give this range.
		r.Doubts = nil
		lazy := min(s.Range.Doubts.Lazy, r.Best-r.Lower)
		if (estimate.Range{Lower: r.Best - lazy, Best: r.Best, Upper: &r.Best}).IsWide() {
			r.Doubts = []string{lazyCause(lazy).words}
		}
	}
	if len(s.DaemonClients) > 0 {
		unbounded = append(unbounded, "the job "+estimate.HandedOff(s.DaemonClients))
	}
	if doubt := outdatedAdapters(s); doubt != "" {
		unbounded = append(unbounded, doubt)
	}
	if len(unbounded) > 0 {
		r.Upper = nil
		r.Doubts = append(r.Doubts, unbounded...)
	}
	return r
}

// cause is a reason for so many bytes of a range's width.
type cause struct {
	bytes uint64
	words string
}

func sized(bytes uint64, format string) cause {
	return cause{bytes, fmt.Sprintf(format, text.Bytes(bytes))}
}

func lazyCause(bytes uint64) cause {
	return sized(bytes, "up to %s "+estimate.GivenBack)
}

func causesOfWidth(s *engine.Snapshot) []cause {
	d := s.Range.Doubts
	unnamed := "up to %s of shared memory were in more files than brood can follow"
	if s.Sampling != nil {
		unnamed = "up to %s of shared memory were only sampled, as this kernel does not show their files"
	}
	return []cause{
		lazyCause(d.Lazy),
		sized(d.StrayLazy, "up to %s were given back with MADV_FREE, by the job or by another process"),
		sized(d.Unnamed, unnamed),
		sized(d.MixedFiles, "%s were freed from files that both the job and others had added to"),
		sized(d.Copies, "forked processes may or may not have copied %s"),
		sized(d.Ending, "the kernel was still freeing up to %s of ended processes"),
		sized(d.Corrected, "a check found the sums %s off, since an unknown time"),
		sized(d.Joined, "containers freed up to %s before Docker said whose they were"),
		sized(d.Steps, "so many processes ran at once that their smallest changes, which brood skips, can add up to %s"),
	}
}

// mainCauses words the largest cause, and the others that explain a tenth of the width or more.
func mainCauses(causes []cause, width uint64) (words []string) {
	slices.SortStableFunc(causes, func(a, b cause) int { return cmp.Compare(b.bytes, a.bytes) })
	for i, c := range causes {
		if i == 0 || c.bytes > 0 && c.bytes >= width/10 {
			words = append(words, c.words)
		}
	}
	return words
}
