package digest

import (
	"cmp"
	"slices"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// maxChains bounds what a damaged report can have printed.
const maxChains = 4

var chainLabels = map[report.ChainVerdict]string{
	report.ChainStuck: "Stuck", report.ChainBusy: "Busy", report.ChainWaiting: "Waiting",
}

// Stuck puts the report's chains into words. A job that was stopped for its memory has not hung, and gets none.
func Stuck(r *report.Report) (all []Explanation) {
	if len(r.Stuck) == 0 || r.Job.Stopped != nil && r.Job.Stopped.Cause == report.StoppedByMemory {
		return nil
	}
	b := newBuilder(r, maxChains)
	live := map[int]*report.Process{}
	for _, p := range b.running() {
		live[p.PID] = p
	}
	for _, chain := range r.Stuck[:min(len(r.Stuck), maxChains)] {
		if len(chain.Links) > 0 {
			words := chainWords{builder: b, chain: chain, live: live}
			all = append(all, Explanation{
				Label: cmp.Or(chainLabels[chain.Verdict], "Running"), Lines: words.lines(),
				Remark: chain.Verdict != report.ChainStuck && chain.Verdict != report.ChainBusy,
			})
		}
	}
	return all
}

// chainWords words one chain.
type chainWords struct {
	builder
	chain report.Chain
	// live has the members that ran when brood looked, by their PIDs.
	live map[int]*report.Process
}

func (c chainWords) lines() (lines []string) {
	if c.chain.Verdict == report.ChainProgressing && c.age() < 1000 {
		return c.progress()
	}
	if heading := c.heading(); heading != "" {
		lines = append(lines, heading)
	}
	lines = append(lines, c.links()...)
	if n := c.chain.Others; n > 0 {
		noun := c.index.Noun(c.chain.Mark)
		lines = append(lines, text.Count(n, "other "+noun.One+" is", "other "+noun.Many+" are")+" running too")
	}
	return lines
}

func (c chainWords) age() report.Millis { return max(c.Job.LastMoment()-c.chain.Since, 0) }

// heading says where the chain starts, and for how long. It is empty where no time is known to apply to the chain.
func (c chainWords) heading() (heading string) {
	switch {
	case c.chain.Mark != "":
		heading = `in "` + c.chain.Mark + `", for ` + c.age().String()
	case c.chain.Verdict == report.ChainBusy, c.chain.Verdict == report.ChainUnknown:
		return ""
	case c.chain.Verdict == report.ChainWaiting && c.chain.Links[0].State == report.StateSuspended:
		return ""
	default:
		heading = "for " + c.age().String()
		if hasTests(c.Report) {
			heading += ", with no test running"
		}
	}
	switch {
	case c.chain.Deadlock:
		heading += ": a deadlock"
	case c.chain.Verdict == report.ChainProgressing:
		heading += ", and still active"
	}
	return heading + c.staleness()
}

// staleness says how old the look is, unless it is fresh. A signal can end the processes before brood looks again.
func (c chainWords) staleness() string {
	const fresh = 2000
	switch age := c.Job.LastMoment() - c.chain.Seen; {
	case age < fresh:
		return ""
	case c.Job.Stopped != nil:
		return " (seen " + age.String() + " before the stop)"
	default:
		return " (seen " + age.String() + " ago)"
	}
}

// progress says that nothing had time to hang.
func (c chainWords) progress() []string {
	lead := "the job is still "
	ago := c.age().String() + " ago"
	if c.Job.Stopped != nil {
		lead = "the job was still "
		ago = c.age().String() + " before the stop"
	}
	if c.chain.Mark != "" {
		return []string{lead + `making progress: "` + c.chain.Mark + `" began ` + ago}
	}
	if i := slices.IndexFunc(c.Marks, func(m report.Mark) bool { return m.Ended == c.chain.Since }); i >= 0 {
		return []string{lead + `making progress: "` + c.Marks[i].Name + `" ended ` + ago}
	}
	// Processes come and go in a build, and also in a loop that tries again for ever.
	return []string{lead + "active, and last changed " + ago, c.sentence(len(c.chain.Links) - 1)}
}

func hasTests(r *report.Report) bool {
	for i := range r.Marks {
		if r.Marks[i].Kind == report.TestMark {
			return true
		}
	}
	return false
}
