package digest

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/history"
	"github.com/brood/brood/internal/text"
)

// Rise is a step or a creep in words.
type Rise struct {
	history.Rise
	// When is a phrase such as "at 4f2a91c".
	When string
	// Run is the first at the new level of a step, or the first of a creep.
	Run int
	// NewTests counts those that came with a step of the whole job.
	NewTests int
}

// Old formats the level before the rise.
func (r Rise) Old() string { return r.Figure.Format(r.Before) }

// New formats the level after it.
func (r Rise) New() string { return r.Figure.Format(r.After) }

// Size returns "+48%". A rise from next to nothing is an amount.
func (r Rise) Size() string {
	if r.After >= 10*r.Before {
		return "+" + r.Figure.Format(r.After-r.Before)
	}
	return fmt.Sprintf("+%.0f%%", 100*(r.After/r.Before-1))
}

// Subject returns `test "NAME"`, or "the job".
func (r Rise) Subject() string {
	if r.Mark == nil {
		return "the job"
	}
	return report.NounFor(r.Kind).One + ` "` + *r.Mark + `"`
}

// What returns "peak memory", or `CPU time of test "NAME"`.
func (r Rise) What() string {
	if r.Mark == nil {
		return r.Figure.Name()
	}
	return r.Figure.Name() + " of " + r.Subject()
}

// Beside returns ", with 3 new tests", which may be all that there is to the step. Without any it is empty.
func (r Rise) Beside() string {
	if r.NewTests == 0 {
		return ""
	}
	return ", with " + text.Count(r.NewTests, "new test", "new tests")
}

func (r Rise) sentence(verb, job string, namesJob bool) string {
	words := fmt.Sprintf("%s %s from %s to %s %s", r.What(), verb, r.Old(), r.New(), r.When)
	if namesJob {
		words += `, in job "` + job + `"`
	}
	return words
}

// repeats reports whether a rise of wall time says no more than one of CPU time does.
func (r Rise) repeats(cpu history.Rise) bool {
	const mostExcess = 1.5
	return r.Figure == history.Duration && r.After-r.Before <= mostExcess*(cpu.After-cpu.Before)
}

// withoutRepeats leaves out the wall time where the CPU time has risen as much, within a few runs.
func withoutRepeats(all []Rise, fewRuns int) []Rise {
	ofCPU := map[string][]Rise{}
	for _, r := range all {
		if r.Figure == history.CPU {
			ofCPU[r.Subject()] = append(ofCPU[r.Subject()], r)
		}
	}
	return slices.DeleteFunc(all, func(r Rise) bool {
		return slices.ContainsFunc(ofCPU[r.Subject()], func(cpu Rise) bool {
			return r.repeats(cpu.Rise) && max(r.Run-cpu.Run, cpu.Run-r.Run) <= fewRuns
		})
	})
}

func steps(job *history.Job) (all []Rise) {
	// The latest step of the whole job comes first, since it is the one that is still news.
	isOfJob := map[int]bool{}
	for _, c := range job.Changes {
		all = append(all, Rise{Rise: c.Rise, When: whenStepped(job, c), Run: c.Run, NewTests: newTests(job, c)})
		isOfJob[c.Run] = isOfJob[c.Run] || c.Mark == nil
	}
	rank := func(r Rise) int {
		if isOfJob[r.Run] {
			return -r.Run
		}
		return 1
	}
	slices.SortStableFunc(all, func(a, b Rise) int { return cmp.Compare(rank(a), rank(b)) })
	return withoutRepeats(all, 1)
}

func newTests(job *history.Job, c history.Change) (count int) {
	if c.Mark != nil {
		return 0
	}
	for _, run := range job.Timeline[c.PreviousRun+1 : c.Run+1] {
		count += run.NewTests
	}
	return count
}

// whenStepped names no commit as the cause unless the runs single it out.
func whenStepped(job *history.Job, c history.Change) string {
	first, previous := job.Timeline[c.Run], job.Timeline[c.PreviousRun]
	name := RunName(first)
	isOtherCommit := func(run history.Run) bool { return RunName(run) != name && RunName(run) != RunName(previous) }
	switch {
	case !c.Exact:
		return "near " + name
	case c.Commit != nil && RunName(previous) == name:
		return "between two runs of " + name
	case slices.ContainsFunc(job.Timeline[c.PreviousRun:c.Run], isOtherCommit):
		return "between " + RunName(previous) + " and " + name
	}
	return "at " + name
}

func creeps(job *history.Job) (all []Rise) {
	for _, c := range job.Creeping {
		when := fmt.Sprintf("over %s runs since %s", text.Number(c.LastRun-c.FirstRun+1), RunName(job.Timeline[c.FirstRun]))
		all = append(all, Rise{Rise: c.Rise, When: when, Run: c.FirstRun})
	}
	return withoutRepeats(all, len(job.Timeline))
}

// Level returns a trend's latest level, or else its latest value.
func Level(t *history.Trend) string {
	lastRun, value := t.Runs[len(t.Runs)-1], t.Values[len(t.Values)-1]
	for _, level := range t.Levels {
		if level.LastRun == lastRun {
			value = level.Last
		}
	}
	return t.Figure.Format(value)
}
