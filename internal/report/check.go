package report

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/brood/brood/internal/text"
)

// A larger figure means a damaged report. The limits also keep every figure exact in
// JavaScript, and every moment within a time.Duration.
const (
	maxFigure = 1 << 53
	maxCount  = 1 << 40
	maxMillis = 4e12
	maxCPUs   = 1 << 22 // No more threads than this can want one.
	maxSignal = 127     // A wait status has no room for more.
)

// checkLineage checks that IDs are unique, and that the processes form a forest.
func checkLineage(r *Report, index *Index) error {
	for i := range r.Processes {
		p := &r.Processes[i]
		switch id := text.Shorten(p.ID, quotedRunes); {
		case p.ID == "":
			return fmt.Errorf("processes[%d] has no id", i)
		case index.Position(p.ID) != i:
			return fmt.Errorf("processes[%d] has the duplicate id %q", i, id)
		case p.Parent != nil && index.Position(*p.Parent) < 0:
			return errUnlisted(fmt.Sprintf("the parent of process %q", id), *p.Parent)
		case p.Browser != nil && index.Position(*p.Browser) < 0:
			return errUnlisted(fmt.Sprintf("the browser of process %q", id), *p.Browser)
		}
	}
	for i, browser := range r.Browsers {
		if index.Position(browser.Root) < 0 {
			return errUnlisted(fmt.Sprintf("the root of browsers[%d]", i), browser.Root)
		}
	}
	reached := make([]bool, len(r.Processes))
	for i := range index.Tree() {
		reached[i] = true
	}
	if i := slices.Index(reached, false); i >= 0 {
		id := text.Shorten(r.Processes[i].ID, quotedRunes)
		return fmt.Errorf("its lineage is cyclic: the parents of process %q form a cycle", id)
	}
	return nil
}

func errUnlisted(what, id string) error {
	return fmt.Errorf("%s is %q, which is not among the processes", what, text.Shorten(id, quotedRunes))
}

// warnOfUnlisted adds a warning for each list that refers to a process which the report does not
// have. That is no error, because the figures are still valid without the process.
func warnOfUnlisted(r *Report, index *Index) {
	warned := map[string]bool{}
	check := func(list string, ids ...string) {
		for _, id := range ids {
			if warned[list] || index.Position(id) >= 0 {
				continue
			}
			warned[list] = true
			warning := errUnlisted("a process in "+list, id).Error()
			if !slices.Contains(r.Warnings, warning) {
				r.Warnings = append(r.Warnings, warning)
			}
		}
	}
	if r.Job.Root != "" {
		check("job", r.Job.Root)
	}
	if stopped := r.Job.Stopped; stopped != nil {
		check("job.stopped", stopped.Running...)
	}
	for _, holder := range r.AtPeak {
		check("at_peak", holder.Process)
	}
	for _, part := range r.AtMemoryPeak {
		if part.Process != nil {
			check("at_memory_peak", *part.Process)
		}
	}
	for _, gate := range r.Gates {
		check("gates", gate.Processes...)
	}
	for _, container := range r.Containers {
		check("containers", container.Client)
	}
	for _, chain := range r.Stuck {
		for _, link := range chain.Links {
			check("stuck", link.Process)
		}
	}
	if r.Failure != nil {
		check("failure", r.Failure.Process, r.Failure.Last())
	}
	for _, refusal := range r.Limits {
		check("limits", refusal.Process)
	}
	for _, death := range r.Deaths {
		check("deaths", death.Process)
	}
	for _, zombie := range r.Zombies {
		check("zombies", zombie.Process)
	}
	for _, leak := range r.Leaks {
		check("leaks", leak.Root)
		check("leaks", leak.Members...)
		if leak.Owner != nil {
			check("leaks", *leak.Owner)
		}
	}
}

// checkPeakRange checks that the known figures of the range are in order, and that its doubts are bounded.
func checkPeakRange(t *Totals) error {
	var figures []uint64
	for _, figure := range []*uint64{t.PeakMemoryLowerBytes, t.PeakMemoryBytes, t.PeakMemoryUpperBytes} {
		if figure != nil {
			figures = append(figures, *figure)
		}
	}
	switch doubts := t.PeakMemoryDoubts; {
	case !slices.IsSorted(figures):
		return errors.New("peak_memory_lower_bytes, peak_memory_bytes and peak_memory_upper_bytes are not in rising order")
	case len(doubts) > maxDoubts:
		return fmt.Errorf("peak_memory_doubts has more than %s", text.Count(maxDoubts, "entry", "entries"))
	case slices.ContainsFunc(doubts, func(doubt string) bool { return len(doubt) > maxDoubtBytes }):
		return fmt.Errorf("peak_memory_doubts has an entry of more than %s", text.Bytes(maxDoubtBytes))
	}
	return nil
}

// rangeCheck keeps an error for the first figure that is out of range.
type rangeCheck struct{ err error }

func (c *rangeCheck) refuse(where, figure string, value any) {
	if c.err == nil {
		c.err = fmt.Errorf("%s of %v in %q is out of range", figure, value, where)
	}
}

func (c *rangeCheck) sizes(where string, sizes ...*uint64) {
	for _, size := range sizes {
		if size != nil && *size > maxFigure {
			c.refuse(where, "a size", *size)
		}
	}
}

func (c *rangeCheck) counts(where string, counts ...int) {
	for _, count := range counts {
		if count < 0 || count > maxCount {
			c.refuse(where, "a count or PID", count)
		}
	}
}

func (c *rangeCheck) times(where string, times ...*Millis) {
	for _, time := range times {
		if time != nil && math.Abs(float64(*time)) > maxMillis {
			c.refuse(where, "a time", float64(*time))
		}
	}
}

func (c *rangeCheck) durations(where string, durations ...*Millis) {
	for _, duration := range durations {
		if duration != nil && (*duration < 0 || *duration > maxMillis) {
			c.refuse(where, "a time", float64(*duration))
		}
	}
}

func (c *rangeCheck) timing(where string, t Timing) { c.durations(where, t.CPU, t.CPUWait, t.Starved) }

func (c *rangeCheck) cpus(where string, numbers ...*float64) {
	for _, number := range numbers {
		if number != nil && (*number < 0 || *number > maxCPUs) {
			c.refuse(where, "a number of CPUs", *number)
		}
	}
}

func (c *rangeCheck) memoryPeak(where string, peak MemoryPeak) {
	c.sizes(where, peak.PeakSharedBytes, peak.PeakMemoryBytes)
	c.times(where, peak.PeakMemoryAt)
}

func (c *rangeCheck) growth(g Growth) {
	c.sizes("marks", g.GrewBytes)
	if kept := g.KeptBytes; kept != nil && (*kept > maxFigure || *kept < -maxFigure) {
		c.refuse("marks", "a size", *kept)
	}
}

func checkFigures(r *Report) error {
	var c rangeCheck
	t := &r.Totals
	c.counts("totals", t.Processes, t.Leaked, t.Crashed, t.OOMKilled, *cmp.Or(t.Deaths, new(int)))
	c.causes(r)
	c.sizes("totals", t.PeakRSSBytes, t.PeakPrivateBytes, t.PeakPrivateUpperBytes, t.RSSBytes, t.PrivateBytes)
	c.sizes("totals", t.PeakMemoryLowerBytes, t.PeakMemoryUpperBytes, t.SharedBytes)
	c.times("totals", t.PeakAt)
	c.timing("totals", t.Timing)
	c.cpus("cpu", r.CPU.Available, r.CPU.Quota, r.CPU.Used, r.CPU.Wanted, r.CPU.Neighbours)
	for _, s := range r.CPUTimeline {
		c.times("cpu_timeline", &s.At)
		c.cpus("cpu_timeline", &s.Used, s.Waiting)
	}
	c.memoryPeak("totals", t.MemoryPeak)
	c.sizes("host", r.Host.RoomBytes)
	if use := r.Host.LimitUse; use != nil {
		c.sizes("host", use.CacheBytes, use.KernelBytes)
	}
	c.times("job", &r.Job.Duration)
	c.stopped(r.Job.Stopped)
	if shard := r.Job.Shard; shard != nil && !shard.IsValid() {
		c.refuse("job", "a shard", fmt.Sprintf("%d/%d", shard.Index, shard.Total))
	}
	c.times("cost", r.Cost.CPU)
	c.times("resolution", r.Resolution.Interval)
	for _, h := range r.AtPeak {
		c.sizes("at_peak", &h.PrivateBytes)
	}
	for _, p := range r.AtMemoryPeak {
		c.sizes("at_memory_peak", &p.PrivateBytes, &p.SharedBytes)
	}
	for _, b := range r.Browsers {
		c.memoryPeak("browsers", b.MemoryPeak)
		c.counts("browsers", b.Processes)
		c.sizes("browsers", b.PeakRSSBytes, b.PeakPrivateBytes)
		c.times("browsers", b.PeakAt)
		c.timing("browsers", b.Timing)
	}
	for _, container := range r.Containers {
		c.counts("containers", container.Processes)
		c.sizes("containers", container.PeakMemoryBytes)
		c.timing("containers", container.Timing)
	}
	for _, m := range r.Marks {
		c.memoryPeak("marks", m.MemoryPeak)
		c.counts("marks", m.Processes, m.Leaked, *cmp.Or(m.Retries, new(int)))
		c.sizes("marks", m.PeakPrivateBytes)
		c.times("marks", m.PeakAt, &m.Started, &m.Ended)
		c.growth(m.Growth)
		c.durations("marks", m.Duration)
		c.timing("marks", m.Timing)
		for _, s := range m.Spans {
			c.growth(s.Growth)
			c.durations("marks", s.Duration)
			c.timing("marks", s.Timing)
			c.sizes("marks", s.PeakMemoryBytes)
			c.times("marks", &s.Started, &s.Ended)
		}
	}
	if w := r.Workers; w != nil {
		for _, count := range []*int{&w.Count, w.Useful, w.Fit, w.FitByMemory, w.FitByCPU} {
			c.counts("workers", *cmp.Or(count, new(int)))
		}
		c.sizes("workers", &w.BaseBytes, w.RestBytes, &w.EachBytes, w.BuildupBytes)
		for _, size := range w.HeaviestBytes {
			c.sizes("workers", &size)
		}
		c.durations("workers", w.CPU)
		c.cpus("workers", w.EachCPUs)
	}
	for _, l := range r.Leaks {
		c.sizes("leaks", l.RSSBytes, l.PrivateBytes, l.SharedBytes)
	}
	for _, f := range r.Folded {
		c.counts("folded", f.Processes)
		c.sizes("folded", f.PeakPrivateBytes)
		c.times("folded", f.CPU)
	}
	for _, s := range r.Timeline {
		c.counts("timeline", s.Processes)
		c.sizes("timeline", &s.RSSBytes, &s.PrivateBytes, s.SharedBytes)
		c.times("timeline", &s.At)
		for _, size := range s.ByRole {
			c.sizes("timeline", &size)
		}
		for _, size := range s.ByLabel {
			c.sizes("timeline", &size)
		}
	}
	for i := range r.Processes {
		c.process(&r.Processes[i])
	}
	return c.err
}

func (c *rangeCheck) stopped(s *Stopped) {
	if s == nil {
		return
	}
	c.sizes("job.stopped", s.MemoryBytes, s.LevelBytes)
	c.times("job.stopped", &s.At, s.Timeout)
	if s.Signal != nil && (*s.Signal < 1 || *s.Signal > maxSignal) {
		c.refuse("job.stopped", "a signal", *s.Signal)
	}
	c.sender("job.stopped", s.Sender)
}

func (c *rangeCheck) process(p *Process) {
	c.counts("processes", p.PID, p.NamespacePID)
	c.sizes("processes", p.PeakRSSBytes, p.PeakPrivateBytes)
	c.times("processes", &p.Started)
	c.timing("processes", p.Timing)
	if p.Now != nil {
		c.sizes("processes", p.Now.RSSBytes, p.Now.PrivateBytes)
		c.activity(&p.Now.Activity)
		if slices.Contains(p.Now.Ports, 0) {
			c.refuse("processes", "a port", 0)
		}
	}
	if p.Exit != nil {
		c.sizes("processes", p.Exit.RSSBytes, p.Exit.PrivateBytes)
		c.times("processes", p.Exit.At, p.Exit.NoticedAt)
		c.sender("processes", p.Exit.Sender)
	}
}
