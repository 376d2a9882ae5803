package digest

import (
	"slices"
	"strconv"
	"strings"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// Starvation is the finding that tests, or else the whole job, lost time for want of a CPU.
type Starvation struct {
	// Marks counts the starved tests or steps. It is 0 if the finding is about the job.
	Marks int
	// Lost is the wall time that they have lost.
	Lost report.Millis
	// Harmed says that the wait may have decided a result: a starved try failed, or was cut short.
	Harmed bool
	// Noun is what to call the Marks.
	Noun report.Noun
	// Words follows the number of Marks, if there are any.
	Words string
}

func (s *Starvation) String() string {
	if s.Marks == 0 {
		return s.Words
	}
	return text.Number(s.Marks) + " " + s.Words
}

// Shortage is the one line on starved tests or a starved job, with the cause and about what they would have taken.
// If the waits are unknown it says why, and otherwise it is empty. [Starved] tells the first two apart.
func Shortage(r *report.Report) string {
	if finding := Starved(r); finding != nil {
		return finding.String()
	}
	return UnknownWait(r)
}

// Harm is [Shortage] with the names of the tests that failed while they were starved.
// It is empty unless the wait may have decided a result, so it suits outputs that show only trouble.
func Harm(r *report.Report) string {
	const few = 3
	finding := Starved(r)
	if finding == nil || !finding.Harmed {
		return ""
	}
	var names []string
	for i := range r.Marks {
		if m := &r.Marks[i]; m.IsTestOrStep() && slices.ContainsFunc(m.Spans, failedStarved) {
			names = append(names, `"`+m.Name+`"`)
		}
	}
	if len(names) == 0 {
		return finding.String()
	}
	words := finding.String() + ". Failed while starved: " + strings.Join(names[:min(len(names), few)], ", ")
	if len(names) > few {
		words += " and " + text.Number(len(names)-few) + " more"
	}
	return words
}

// UnknownWait says why a report cannot tell whether the job was starved. It is empty if it can, or gives no reason.
func UnknownWait(r *report.Report) string {
	if r.CPU.Unknown == "" || r.Totals.Starved != nil {
		return ""
	}
	return "the wait for a CPU is unknown: " + r.CPU.Unknown
}

// Starved returns nil unless a wait was measured. A job that only keeps its CPUs full is not starved.
func Starved(r *report.Report) *Starvation {
	// Marks of different kinds nest, so their times must not be added.
	for _, kind := range timedKinds(r) {
		if finding := starvedMarks(r, kind); finding != nil {
			return finding
		}
	}
	job := r.Totals.Timing
	if !job.Is(report.Starved) || job.Starved == nil {
		return nil
	}
	took := commandDuration(r, r.Index().Process(r.Job.Root))
	if took <= *job.Starved {
		took = r.Job.Duration // What the command left behind has waited too.
	}
	return &Starvation{
		Lost:   *job.Starved,
		Harmed: timedOut(r),
		Words:  "the job waited for a CPU" + whyShort(r, "it") + ". It " + wouldHaveTaken(took, *job.Starved),
	}
}

func timedOut(r *report.Report) bool {
	return r.Job.Stopped != nil && r.Job.Stopped.Cause == report.StoppedByTimeout
}

// timedKinds returns the kinds of marks whose time is ranked. Files stand in where no test has a mark of its own.
func timedKinds(r *report.Report) []string {
	for i := range r.Marks {
		if r.Marks[i].Kind == report.TestMark {
			return []string{report.TestMark, report.StepMark, ""}
		}
	}
	return []string{report.FileMark, report.StepMark, ""}
}

func starvedMarks(r *report.Report, kind string) *Starvation {
	var finding Starvation
	var took report.Millis
	var ran, failed, cutShort int
	for i := range r.Marks {
		m := &r.Marks[i]
		if m.Kind != kind || m.WasSkipped() {
			continue
		}
		ran++
		duration, lost := starvedPart(m)
		if lost == 0 {
			continue
		}
		finding.Marks++
		finding.Lost += lost
		took += duration
		if slices.ContainsFunc(m.Spans, failedStarved) {
			failed++
		} else if timedOut(r) && slices.Contains(r.Job.Stopped.Marks, m.Name) {
			cutShort++
		}
	}
	if finding.Marks == 0 {
		return nil
	}
	finding.Harmed = failed+cutShort > 0 || timedOut(r) && r.Totals.Is(report.Starved)
	noun := report.NounFor(kind)
	finding.Noun = noun
	finding.Words = "of " + text.Count(ran, noun.One, noun.Many) + " waited for a CPU"
	if failed > 0 {
		finding.Words += ", and " + text.Number(failed) + " then failed"
	}
	if cutShort > 0 {
		finding.Words += ", and " + text.Number(cutShort) + " ran out of time"
	}
	subject := "Together they "
	if finding.Marks == 1 {
		subject = "The " + noun.One + " "
	}
	finding.Words += whyShort(r, "the job") + ". " + subject + wouldHaveTaken(took, finding.Lost)
	return &finding
}

// starvedPart returns the duration and the lost time of a starved mark, or else of its starved tries.
// A long retry can hide a starved try in the mark's own pace.
func starvedPart(m *report.Mark) (duration, lost report.Millis) {
	if m.Is(report.Starved) && m.Duration != nil && m.Starved != nil {
		return *m.Duration, *m.Starved
	}
	for _, s := range m.Spans {
		if s.Is(report.Starved) && s.Duration != nil && s.Starved != nil {
			duration += *s.Duration
			lost += *s.Starved
		}
	}
	return duration, lost
}

func wouldHaveTaken(took, lost report.Millis) string {
	return "would have taken about " + max(took-lost, 0).String() + ", not " + took.String()
}

// whyShort returns a clause with the cause of a shortage and the figures that show it. job is what to call the job.
func whyShort(r *report.Report, job string) string {
	cpu := r.CPU
	switch {
	case cpu.Cause == nil && cpu.Unknown != "":
		return " (the cause is unknown: " + cpu.Unknown + ")"
	case cpu.Cause == nil:
		return ""
	}
	switch *cpu.Cause {
	case report.OwnWork:
		if wanted := wantedOver(r, cpu.Available); wanted != "" {
			return ": " + job + " wanted " + wanted + " and had " + cpuNumber(*cpu.Available)
		}
		return ": " + job + " had more work than CPUs"
	case report.Neighbours:
		if cpu.Neighbours == nil || cpu.Available == nil || *cpu.Neighbours > *cpu.Available {
			return ": processes outside the job used its CPUs"
		}
		return ": processes outside the job used " + cpuNumber(*cpu.Neighbours) + " of its " + cpus(*cpu.Available)
	case report.Quota:
		if wanted := wantedOver(r, cpu.Quota); wanted != "" {
			return ": " + job + " wanted " + wanted + ", and its quota is " + cpuNumber(*cpu.Quota)
		}
		if cpu.Quota != nil {
			return ": " + job + " ran into its quota of " + cpus(*cpu.Quota)
		}
		return ": " + job + " ran into its CPU quota"
	case report.Steal:
		words := ": the hypervisor ran other machines on the job's CPUs"
		if cpu.Used != nil && cpu.Wanted != nil {
			words += ", so it got " + cpuNumber(*cpu.Used) + " of the " + cpuNumber(*cpu.Wanted) + " that it wanted"
		}
		return words
	}
	return ""
}

// wantedOver returns how many CPUs the job wanted, if that is more than it had. The average
// of a job that was short for a while only does not show that, so its busiest moment stands in.
func wantedOver(r *report.Report, had *float64) string {
	if had == nil {
		return ""
	}
	exceeds := func(wanted float64) bool { return wanted > *had && cpuNumber(wanted) != cpuNumber(*had) }
	if average := r.CPU.Wanted; average != nil && exceeds(*average) {
		return cpus(*average)
	}
	var most float64
	for _, s := range r.CPUTimeline {
		if s.Waiting != nil {
			most = max(most, s.Used+*s.Waiting)
		}
	}
	if exceeds(most) {
		return "up to " + cpus(most)
	}
	return ""
}

// CPUUse returns words to follow the job's CPU time: "used 0.59 of 2 CPUs on average, and wanted 1.6".
// It is empty if the use is unknown, or the job too brief for an average. It holds no text from the report.
func CPUUse(r *report.Report) string {
	cpu := r.CPU
	if cpu.Used == nil || r.Job.Duration < minSlow {
		return ""
	}
	words := "used " + cpus(*cpu.Used)
	if cpu.Available != nil {
		words = "used " + cpuNumber(*cpu.Used) + " of " + cpus(*cpu.Available)
	}
	words += " on average"
	if cpu.Wanted != nil && cpuNumber(*cpu.Wanted) != cpuNumber(*cpu.Used) {
		words += ", and wanted " + cpuNumber(*cpu.Wanted)
	}
	return words
}

func cpus(n float64) string {
	if number := cpuNumber(n); number != "1" {
		return number + " CPUs"
	}
	return "1 CPU"
}

// cpuNumber rounds a number of CPUs to the digits that matter: "0.25", "1.6", "2".
func cpuNumber(n float64) string {
	decimals := 1
	switch {
	case n > 0 && n < 0.005:
		return "under 0.01"
	case n < 1:
		decimals = 2
	}
	return strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(n, 'f', decimals, 64), "0"), ".")
}
