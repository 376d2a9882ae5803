// Package digest selects the main entries of a report and puts them into words, for the
// summary, Markdown and HTML views. Names in its strings are whole and not escaped:
// each view must escape them for its own format.
package digest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// Entry is one line of a section: a size, what it belongs to, and more words.
type Entry struct {
	// Bytes is nil if it is unknown.
	Bytes *uint64
	// Split is nil for a figure that is not divided into private and shared memory.
	Split *Split
	// Time replaces Bytes in the sections on time, and Pace says why it took so long. Nil and empty are unknown.
	Time *report.Millis
	Pace report.Pace
	// Runs says that Time adds up several spans, as in "in 2 tries". Detail begins with it.
	Runs string
	What string
	// Detail continues What, without a separator of its own.
	Detail string
	// Holds names the ports and the output pipe that a leak holds.
	Holds string
	// Process is the ID of the process that the entry is about, if any.
	Process string
}

// Section is the first entries of a list, and how many the list has.
type Section struct {
	Entries []Entry
	Total   int
	// Noun is what to call the entries, if they are marks.
	Noun report.Noun
}

// First returns at most n entries, and the number of those left out.
func (s Section) First(n int) (entries []Entry, more int) {
	entries = s.Entries[:min(n, len(s.Entries))]
	return entries, s.Total - len(entries)
}

// minNotableBytes is the least memory for which a process or a mark is worth a row.
const minNotableBytes = 4 << 20

// IsNotable reports whether a size is known, and large enough to be worth a row of its own.
func IsNotable(size *uint64) bool { return size != nil && *size >= minNotableBytes }

// Notable cuts a ranking by size before its first entry that is not worth a row.
func (s Section) Notable() Section {
	if i := slices.IndexFunc(s.Entries, func(e Entry) bool { return !IsNotable(e.Bytes) }); i >= 0 {
		s.Entries, s.Total = s.Entries[:i], i
	}
	return s
}

// Digest is a report in short. Each section has its heaviest entry first.
type Digest struct {
	// Headline says what ran and how it ended.
	Headline string
	// Explanations says what the job is stuck on, or why it has failed.
	Explanations []Explanation
	Ending       Ending
	// Starved is nil unless tests, or the job, have waited for a CPU.
	Starved *Starvation
	Tally   Tally
	// Kinds divides the peak by role or program, and Holders by process.
	Kinds, Holders Breakdown
	// Left is the shared memory that outlasted the job, or nil if it is too little to mention.
	Left *Entry
	// Browsers has an entry per browser, and Programs one per browser program.
	Browsers, Programs Section
	Containers         Section
	// Renderers and Processes are ranked by their own peaks.
	Renderers, Processes Section
	// Marks is ranked by growth, or by peak if that is unknown. KeptMost is ranked by what each mark kept.
	Marks, KeptMost Section
	// Slowest ranks the marks by wall time. Failed has those that failed in the end, also after
	// retries, and Retried the others that were tried again. Both give the time and pace of a try that failed.
	Slowest, Failed, Retried          Section
	Deaths, Leaks, Folded             Section
	Kept, Zombies, Profiles, Warnings Section
}

// New digests a report, keeping at most limit entries of each section.
func New(r *report.Report, limit int) *Digest {
	b := newBuilder(r, limit)
	containers := report.SortedBySize(r.Containers, func(c report.Container) *uint64 { return c.PeakMemoryBytes })
	foldedPrograms := report.SortedBySize(r.Folded, func(f report.Folded) *uint64 { return f.PeakPrivateBytes })
	d := &Digest{
		Headline:     b.headline(),
		Explanations: Explain(r),
		Ending:       b.ending(),
		Starved:      Starved(r),
		Tally:        tally(r),
		Holders:      b.holders(),
		Left:         b.left(),
		Renderers:    b.ranked((*report.Process).IsRenderer, peakEntry),
		Processes:    b.ranked(func(*report.Process) bool { return true }, peakEntry),
		Marks:        b.marks(r.RankedMarks(), b.mark),
		KeptMost:     b.marks(r.MarksThatKept(minKeptBytes), keptByMark),
		Slowest:      b.slowest(),
		Containers:   list(containers, limit, b.container),
		Deaths:       b.deaths(),
		Leaks:        list(runningFirst(r.HeaviestLeaks()), limit, b.leak),
		Folded:       list(foldedPrograms, limit, folded),
		Kept:         b.ranked(func(p *report.Process) bool { return p.Kept }, kept),
		Zombies:      list(r.Zombies, limit, b.zombie),
		Profiles:     list(leftFirst(r.Profiles), limit, profile),
		Warnings:     list(r.Warnings, limit, func(w string) Entry { return Entry{What: w} }),
	}
	d.Kinds = b.kinds(d.Holders)
	d.Failed, d.Retried = b.failures()
	d.Browsers, d.Programs = b.browsers()
	return d
}

type builder struct {
	*report.Report
	index     *report.Index
	limit     int
	hasGrowth bool
}

func newBuilder(r *report.Report, limit int) builder {
	return builder{Report: r, index: r.Index(), limit: limit, hasGrowth: r.HasGrowth()}
}

// list describes the first limit items.
func list[T any](items []T, limit int, describe func(T) Entry) Section {
	section := Section{Total: len(items)}
	for _, item := range items[:min(limit, len(items))] {
		section.Entries = append(section.Entries, describe(item))
	}
	return section
}

func (b builder) ranked(match func(*report.Process) bool, describe func(*report.Process) Entry) Section {
	top, total := b.Heaviest(b.limit, match)
	section := list(top, b.limit, describe)
	section.Total = total
	return section
}

func (b builder) headline() string {
	root := b.index.Process(b.Job.Root)
	name := "the job"
	how := "ended"
	switch {
	case b.Job.ID != "":
		name = "job " + b.Job.ID
	case root.Adopted && root.Exit == nil: // It is a runner, which outlives the job.
	case root.PID != 0 && root.Title() != "process":
		name = root.Title()
	}
	switch stopped := b.Job.Stopped; {
	case b.Job.EndedByGuard() && root.Exit != nil && root.Exit.At != nil && *root.Exit.At < stopped.At:
		return fmt.Sprintf("%s %s, and what it left %s after %s", name, root.Exit.How(), HowStopped(stopped), stopped.At)
	case stopped != nil:
		return fmt.Sprintf("%s %s after %s", name, HowStopped(stopped), stopped.At)
	case b.Job.Open:
		how = "is still open"
	case root.Exit != nil && (root.Exit.Code != nil || root.Exit.Signal != nil):
		how = root.Exit.How()
	case b.Job.Status != nil:
		how = fmt.Sprintf("exited %d", *b.Job.Status)
	}
	if b.Job.Duration <= 0 {
		return name + " " + how
	}
	return fmt.Sprintf("%s %s after %s", name, how, commandDuration(b.Report, root))
}

// commandDuration is the time that the headline gives. The job's own includes the wait for what the command left.
func commandDuration(r *report.Report, root *report.Process) report.Millis {
	switch {
	case r.Job.Stopped != nil:
		return r.Job.Stopped.At
	case root.Exit != nil && root.Exit.At != nil && r.Job.ID == "":
		return *root.Exit.At
	}
	return r.Job.Duration
}

// joinPhrases joins the parts that are not empty with commas. A part may bring its own leading comma.
func joinPhrases(parts ...string) string {
	for i, part := range parts {
		parts[i] = strings.TrimPrefix(part, ", ")
	}
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), ", ")
}

// Share returns part of whole as a percentage. whole must not be zero.
func Share(part, whole uint64) string {
	percent := 100 * float64(part) / float64(whole)
	if part > 0 && percent < 1 {
		return "under 1%"
	}
	return fmt.Sprintf("%.0f%%", percent)
}

// Evidence names the report's source, and says what it has missed.
func Evidence(r *report.Report) string {
	source := "from " + cmp.Or(r.Source, "an unknown source")
	if r.Source == "bpf" {
		source = "from BPF"
	}
	if !r.Evidence.Complete {
		return source + ": " + r.Evidence.Why()
	}
	if len(r.Folded) > 0 && r.Totals.Processes > len(r.Processes) {
		return source + "; " + text.Processes(r.Totals.Processes-len(r.Processes)) + " folded into counts"
	}
	return source + ", no event lost"
}

// runningFirst sorts the leaks that still run before those that have ended,
// so that heavier ones which are gone do not push them out of a short list.
func runningFirst(leaks []report.Leak) []report.Leak {
	rank := map[report.Outcome]int{report.Survived: -1, report.Ended: 1}
	slices.SortStableFunc(leaks, func(a, b report.Leak) int { return rank[a.Outcome] - rank[b.Outcome] })
	return leaks
}

// Capitalise makes a phrase fit for the start of a heading. It must start with an ASCII letter.
func Capitalise(phrase string) string { return strings.ToUpper(phrase[:1]) + phrase[1:] }
