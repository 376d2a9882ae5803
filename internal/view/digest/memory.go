package digest

import (
	"cmp"
	"slices"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// Split is the private and the shared part of a figure. Nil is unknown.
type Split struct {
	Private, Shared *uint64
	// Peaks means that each part is a peak of its own, so the two need not add up to the figure.
	Peaks bool
}

func (s *Split) String() string {
	if s.Peaks {
		return "up to " + sized(s.Private, "private") + " and " + sized(s.Shared, "shared")
	}
	return sized(s.Private, "private") + " + " + sized(s.Shared, "shared")
}

// IsAllPrivate reports whether the figure is known to have no shared part.
func (s *Split) IsAllPrivate() bool { return s != nil && s.Shared != nil && *s.Shared == 0 }

// Words is like String, but is empty if there is no shared memory or nothing is known.
func (s *Split) Words() string {
	if s == nil || cmp.Or(s.Private, s.Shared) == nil || s.IsAllPrivate() {
		return ""
	}
	return s.String()
}

// SharedWords is Words without the private part, for a narrow column.
func (s *Split) SharedWords() string {
	switch {
	case s.Words() == "":
		return ""
	case s.Peaks && s.Shared != nil:
		return "up to " + sized(s.Shared, "shared")
	}
	return sized(s.Shared, "shared")
}

func sized(size *uint64, kind string) string { return text.MaybeBytes(size) + " " + kind }

// splitPeaks splits the peak of a browser or a mark.
func splitPeaks(private *uint64, peak report.MemoryPeak) *Split {
	return &Split{Private: private, Shared: peak.PeakSharedBytes, Peaks: true}
}

// SplitPeak splits the job's peak of memory. It is nil without [report.Report.HasMemory].
func SplitPeak(r *report.Report) *Split {
	t := r.Totals
	switch {
	case !r.HasMemory():
		return nil
	case len(r.AtMemoryPeak) == 0:
		return &Split{Private: t.PeakPrivateBytes, Shared: t.PeakSharedBytes, Peaks: true}
	}
	shared := r.SharedAtHeadline()
	return &Split{Private: new(*t.PeakMemoryBytes - *shared), Shared: shared}
}

// PrivatePeakDiffers reports whether private memory peaked well above what it was at the
// peak of memory. Views then show the private peak too.
func PrivatePeakDiffers(r *report.Report) bool {
	split := SplitPeak(r)
	peak := r.Totals.PeakPrivateBytes
	return split != nil && !split.Peaks && peak != nil && *split.Private < *peak-*peak/20
}

func isSampled(r *report.Report) bool { return r.HasMemory() && r.Resolution.Memory == report.Sampled }

// PeakName returns what to call the job's peak: "peak", "sampled peak" or "private peak".
func PeakName(r *report.Report) string {
	switch {
	case isSampled(r):
		return "sampled peak"
	case r.HasMemory():
		return "peak"
	}
	return "private peak"
}

// PeakTitle is [PeakName] for the start of a heading.
func PeakTitle(r *report.Report) string { return Capitalise(PeakName(r)) }

// ChartsShared reports whether a chart can add shared memory to every sample.
func ChartsShared(r *report.Report) bool {
	return r.HasMemory() && !slices.ContainsFunc(r.Timeline, func(s report.Sample) bool { return s.SharedBytes == nil })
}

// UpperBound describes the private peak with a copy-on-write page counted in
// every process that shares it. On incomplete evidence that is only an estimate.
func UpperBound(r *report.Report) string {
	size := text.MaybeBytes(r.Totals.PeakPrivateUpperBytes)
	if r.Evidence.Complete {
		return "at most " + size
	}
	return "about " + size
}

// Limit returns the cgroup's memory limit, or nil if it has none.
func Limit(r *report.Report) *uint64 {
	const unlimited = 1 << 53 // cgroup v1 has a huge number for none
	if limit := r.Host.MemoryLimitBytes; limit != nil && *limit > 0 && *limit < unlimited {
		return limit
	}
	return nil
}

// RestOfLimit says what counts against the limit beside the job's peak, if that is known.
func RestOfLimit(r *report.Report) string {
	use := r.Host.LimitUse
	if use == nil || Limit(r) == nil || cmp.Or(use.CacheBytes, use.KernelBytes) == nil {
		return ""
	}
	when := "at the end"
	if r.Job.Open {
		when = "now"
	}
	return "plus " + sized(use.CacheBytes, "page cache") + " and " + sized(use.KernelBytes, "kernel") + " " + when
}

// FilledBy says what took up the memory of a job that had OOM kills, beside its
// own peak. It is empty for any other job, and holds no text from the report.
func FilledBy(r *report.Report) string {
	if r.Totals.OOMKilled == 0 {
		return ""
	}
	whole, whose := Limit(r), "the cgroup's "
	if whole == nil {
		whole, whose = r.Host.MemoryBytes, "the host's "
	}
	size := "memory"
	if whole != nil {
		size = text.Bytes(*whole)
	}
	peak, _ := r.Headline()
	words := "of " + whose + size + ", the job's " + PeakName(r) + " took " + text.MaybeBytes(peak)
	if shared := r.SharedAtHeadline(); IsNotable(shared) {
		words += " (" + sized(shared, "shared") + ")"
	}
	if room := r.Host.RoomBytes; room != nil && whole != nil && *room < *whole {
		words += ", and " + text.Bytes(*whole-*room) + " was not free when it began"
	}
	return joinPhrases(words, RestOfLimit(r))
}

// Now says what an open job holds beside its private memory.
func Now(r *report.Report) string {
	return joinPhrases(sized(r.Totals.SharedBytes, "shared"), sized(r.Totals.RSSBytes, "RSS"))
}

// left describes the shared memory that outlasted the job, unless the leaks'
// own entries account for it.
func (b builder) left() *Entry {
	size := b.Totals.SharedBytes
	if b.Job.Open || size == nil {
		return nil
	}
	unexplained := *size
	for _, leak := range b.Leaks {
		if leak.SharedBytes != nil {
			unexplained -= min(*leak.SharedBytes, unexplained)
		}
	}
	if unexplained < minNotableBytes {
		return nil
	}
	if slices.ContainsFunc(b.Processes, func(p report.Process) bool { return p.Leaked || p.Kept }) {
		return &Entry{Bytes: size, What: "in tmpfs, or shared by processes that outlived the job"}
	}
	return &Entry{Bytes: size, What: "in tmpfs or System V segments, until they are removed"}
}
