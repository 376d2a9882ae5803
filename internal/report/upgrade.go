package report

import (
	"cmp"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/estimate"
	"github.com/brood/brood/internal/text"
)

// upgrade makes a report that any version of brood wrote look like one of today's. This file alone
// knows that older reports exist. All other code only asks whether a figure is unknown.
//
// The rules for each step:
//   - It derives what the stored values imply, and leaves the rest unknown. An absent figure is
//     decoded as nil, so shared memory and the growth of marks need no step.
//   - It only fills in values that are absent or zero.
//   - It does nothing the second time, because an upgraded report can be saved and read again.
func upgrade(r *Report, index *Index) {
	addLabels(r)
	addRoot(r)
	addCounts(r)
	addSpansAndKinds(r)
	if w := r.Workers; w != nil && w.FitByMemory == nil {
		w.FitByMemory = w.Fit // That counted only memory.
	}
	if r.Totals.PeakMemoryLowerBytes == nil {
		addPeakRange(r)
	}
	if len(r.Leaks) == 0 && r.Totals.Leaked > 0 {
		addLeaks(r, index)
	}
	// An unproven gate did not fail the build before "fails_build" existed.
	Conclude(r.Gates, false)
	for i := range r.Browsers {
		r.Browsers[i].Family = cmp.Or(r.Browsers[i].Family, browser.Chromium.String())
	}
	for i := range r.Containers {
		r.Containers[i].Engine = cmp.Or(r.Containers[i].Engine, Docker)
	}
	// The versions that did not count deaths also recognised no browser but Chromium.
	if r.Totals.Deaths == nil {
		addOtherBrowsers(r, index)
		if len(r.Deaths) == 0 {
			addDeaths(r)
		}
	} else {
		addDurations(r) // The earlier versions' marks had no spans, so it is unknown how long they applied.
	}
}

// addLabels gives each process a Program with a Label.
func addLabels(r *Report) {
	unnamed := map[Role]*Program{}
	for i := range r.Processes {
		p := &r.Processes[i]
		if p.Program == nil {
			if unnamed[p.Role] == nil {
				unnamed[p.Role] = &Program{}
			}
			p.Program = unnamed[p.Role]
		}
		if p.Label == "" {
			// The first version took an argument of any length for a script's name.
			p.Label = text.Shorten(LabelFor(p.Role, p.Names()), maxNameBytes/utf8.UTFMax)
		}
	}
}

// addRoot is for a report without a "job". In any other, an empty Root means that it was never seen.
func addRoot(r *Report) {
	if r.Job.Root != "" || !r.Job.StartedAt.IsZero() {
		return
	}
	for i := range r.Processes {
		if r.Processes[i].Parent == nil {
			r.Job.Root = r.Processes[i].ID
			return
		}
	}
}

// addCounts counts the listed processes, so that an absent total does not pass a gate as zero.
func addCounts(r *Report) {
	var counted Totals
	for i := range r.Processes {
		p := &r.Processes[i]
		if p.Exit.isOOMKill() {
			p.Crashed = true
			counted.OOMKilled++
		} else if p.Browser != nil && endedOfFault(p) {
			p.Crashed = true
		}
		if p.Crashed {
			counted.Crashed++
		}
		if p.Leaked {
			counted.Leaked++
		}
	}
	t := &r.Totals
	t.Processes = cmp.Or(t.Processes, len(r.Processes))
	t.Leaked = cmp.Or(t.Leaked, counted.Leaked)
	t.Crashed = cmp.Or(t.Crashed, counted.Crashed)
	t.OOMKilled = cmp.Or(t.OOMKilled, counted.OOMKilled)
}

// addPeakRange lets a counted peak stand for its range, unless the report is known to have missed something.
//
// A sampled report keeps its stored upper figure, which [Report.PeakRange] does not take for a bound.
func addPeakRange(r *Report) {
	t := &r.Totals
	switch {
	case !r.HasMemory() && t.PeakPrivateBytes == nil:
		return
	case !r.HasMemory():
		t.PeakMemoryLowerBytes = new(*t.PeakPrivateBytes)
		t.AddDoubt(estimate.DoubtSharedUnknown)
	case r.Resolution.Memory != Counted:
		// Between two samples, the sum could count a page once for each fork. One process's own peak cannot.
		t.PeakMemoryLowerBytes = new(uint64)
		if top, _ := r.Heaviest(1, func(p *Process) bool { return p.PeakPrivateBytes != nil }); len(top) > 0 {
			*t.PeakMemoryLowerBytes = min(*top[0].PeakPrivateBytes, *t.PeakMemoryBytes)
		}
		t.AddDoubt(estimate.DoubtSampled)
	default:
		t.PeakMemoryLowerBytes = new(*t.PeakMemoryBytes)
		if HeavierFirst(t.PeakPrivateBytes, t.PeakMemoryBytes) < 0 {
			t.AddDoubt("the peak is below its own private part")
		}
	}
	// Polling is the usual cause of both samples and incomplete evidence.
	if !r.Evidence.Complete && !slices.Contains(t.PeakMemoryDoubts, estimate.DoubtSampled) {
		t.AddDoubt(estimate.DoubtIncomplete)
	}
	if doubt := r.Job.UncountedDoubt(); doubt != "" {
		t.AddDoubt(doubt)
	}
	if len(t.PeakMemoryDoubts) == 0 {
		t.PeakMemoryUpperBytes = cmp.Or(t.PeakMemoryUpperBytes, new(*t.PeakMemoryBytes))
	}
}

// addSpansAndKinds gives a mark without spans a single one, from its first use to its last.
// The only kind that a name implies is that of an adapter's mark for loading a file.
func addSpansAndKinds(r *Report) {
	for i := range r.Marks {
		m := &r.Marks[i]
		if len(m.Spans) == 0 {
			m.Spans = []Span{{Started: m.Started, Ended: m.Ended, PeakMemoryBytes: m.PeakMemoryBytes, Growth: m.Growth}}
		}
		if m.Kind == "" && strings.HasSuffix(m.Name, " (loading)") {
			m.Kind = LoadMark
		}
	}
}

// addDurations derives the wall time of spans and marks. Their CPU time stays unknown.
func addDurations(r *Report) {
	for i := range r.Marks {
		m := &r.Marks[i]
		if m.Duration != nil {
			continue
		}
		m.Duration = new(Millis)
		for n := range m.Spans {
			s := &m.Spans[n]
			s.Duration = cmp.Or(s.Duration, new(max(s.Ended-s.Started, 0)))
			*m.Duration = min(*m.Duration+*s.Duration, maxMillis)
		}
	}
}

// addLeaks groups the leaked processes into trees. What the trees hold stays unknown.
func addLeaks(r *Report, index *Index) {
	leakOf := map[int]int{} // by the position of a process
	for i, parent := range index.Tree() {
		p := &r.Processes[i]
		if !p.Leaked {
			continue
		}
		n, parentLeaked := leakOf[parent]
		if !parentLeaked {
			n = len(r.Leaks)
			leak := Leak{Root: p.ID, Owner: p.Parent, Mark: p.Mark, Outcome: Left}
			if p.Exit != nil {
				leak.Outcome = Ended
			}
			r.Leaks = append(r.Leaks, leak)
		}
		leakOf[i] = n
		r.Leaks[n].Members = append(r.Leaks[n].Members, p.ID)
	}
}

// addOtherBrowsers lists each Firefox and WebKit as a browser whose memory is unknown.
// Their renderers have no role, so a gate on renderers would otherwise pass without seeing one.
func addOtherBrowsers(r *Report, index *Index) {
	browserOf := map[int]int{} // by the position of a process
	listed := map[string]bool{}
	for _, b := range r.Browsers {
		listed[b.Root] = true
	}
	const alreadyListed = -1
	for i, parent := range index.Tree() {
		p := &r.Processes[i]
		n, inBrowser := browserOf[parent]
		switch family := otherFamily(p); {
		case inBrowser:
		case family == "":
			continue
		case listed[p.ID]:
			n = alreadyListed
		default:
			n = len(r.Browsers)
			r.Browsers = append(r.Browsers, Browser{Root: p.ID, Family: family})
		}
		browserOf[i] = n
		if n != alreadyListed {
			r.Browsers[n].Processes++
		}
	}
}

// otherFamily returns the family of a process that is named like Firefox or WebKit, or "".
func otherFamily(p *Process) string {
	for _, family := range []browser.Family{browser.Firefox, browser.WebKit} {
		if family.IsCommonName(p.Name) {
			return family.String()
		}
	}
	return ""
}

// addDeaths lists the deaths that the exits imply. An exit does not say who sent a SIGKILL,
// so there may have been more, and Totals.Deaths stays unknown.
func addDeaths(r *Report) {
	for i := range r.Processes {
		p := &r.Processes[i]
		death := Death{Process: p.ID}
		switch exit := p.Exit; {
		case exit == nil:
			continue
		case exit.isOOMKill():
			death.Cause = OOM
		case endedOfFault(p) || p.Crashed:
			death.Cause = Fault
		case exit.isSignal(syscall.SIGXCPU) || exit.isSignal(syscall.SIGXFSZ):
			death.Cause = Limit
		default:
			continue
		}
		r.Deaths = append(r.Deaths, death)
	}
}

// endedOfFault reports whether a process ended by a fault's signal, or by the exit code
// with which a browser's sandbox reports one.
func endedOfFault(p *Process) bool {
	var status syscall.WaitStatus
	switch exit := p.Exit; {
	case exit == nil:
	case exit.Signal != nil:
		status = syscall.WaitStatus(*exit.Signal & maxSignal)
	case exit.Code != nil:
		status = syscall.WaitStatus(*exit.Code & 0xff << 8)
	}
	return browser.IsCrash(status, browser.ParseRole(string(p.Role)))
}
