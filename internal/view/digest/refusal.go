package digest

import (
	"cmp"
	"math"

	"github.com/brood/brood/internal/report"
	origin "github.com/brood/brood/internal/report/failure"
	"github.com/brood/brood/internal/text"
)

// maxRefusals is how many limits get a line.
const maxRefusals = 2

// Refusals remarks on the limits that were reached, apart from the one that [Failure] has. Programs probe and
// recover all the time, so of a job that has succeeded it has only those at which a process failed.
func Refusals(r *report.Report) []Explanation {
	if r.Limits == nil && r.Failure != nil && r.IsPolled() {
		const unseen = "unknown: polling cannot see a full disk or another limit"
		return []Explanation{{Label: "Refused", Lines: []string{unseen}, Remark: true}}
	}
	limits := reachedLimits(r)
	if len(limits) == 0 {
		return nil
	}
	w := failureWords{Report: r, index: r.Index()}
	e := Explanation{Label: "Refused", Remark: true}
	for _, l := range limits[:min(len(limits), maxRefusals)] {
		e.Lines = append(e.Lines, w.limit(l))
	}
	if more := len(limits) - maxRefusals; more > 0 {
		e.Lines = append(e.Lines, "and at "+text.Count(more, "more limit", "more limits"))
	}
	return []Explanation{e}
}

// A limit has all the refusals with the same words.
type limit struct {
	// first is the first at which a process failed, or else the first of all.
	first     *report.Refusal
	isFatal   bool
	processes map[string]bool
}

// reachedLimits returns the limits that are worth a remark, and first those at which a process failed.
func reachedLimits(r *report.Report) []*limit {
	isFatal := origin.FatalRefusals(r)
	hasSucceeded := !r.Job.Interrupted() && r.Job.Status != nil && *r.Job.Status == 0
	told := ""
	if cause := causingRefusal(r); cause != nil {
		told = refusedWhat(cause)
	}
	var limits []*limit
	byWords := map[string]*limit{}
	for _, wantsFatal := range []bool{true, false} {
		for i := range r.Limits {
			refusal := &r.Limits[i]
			words := refusedWhat(refusal)
			if isFatal[i] != wantsFatal || hasSucceeded && !wantsFatal || words == told {
				continue
			}
			if byWords[words] == nil {
				byWords[words] = &limit{first: refusal, isFatal: wantsFatal, processes: map[string]bool{}}
				limits = append(limits, byWords[words])
			}
			byWords[words].processes[refusal.Process] = true
		}
	}
	return limits
}

// limit continues the label "Refused", and says what became of the process.
func (w failureWords) limit(l *limit) string {
	r := l.first
	p := w.index.Process(r.Process)
	words := resourceName(r) + " to " + p.TitleWithPID()
	if r.LastAt-r.At < minSlow {
		words += report.At(&r.At)
	} else {
		words += " from " + r.At.String() + " to " + r.LastAt.String()
	}
	if mark := *cmp.Or(r.Mark, new("")); mark != "" {
		words += ", in " + w.mark(mark)
	}
	switch {
	case l.isFatal:
		how, _ := w.how(p)
		words += ", which then " + how
	case p.HasFailed() && p.Exit.At != nil && *p.Exit.At >= r.LastAt:
		words += ", which went on for " + (*p.Exit.At - r.LastAt).String()
	default:
		words += ", which went on"
	}
	if others := len(l.processes) - 1; others > 0 {
		words += ", and to " + text.Count(others, "more process", "more processes")
	}
	if r.Detail != "" {
		words += ": " + r.Detail
	}
	if r.UsedMost != nil {
		words += "; " + w.usedMost(r)
	}
	return words
}

// causingRefusal returns the refusal that a job's failure refers to, or nil.
func causingRefusal(r *report.Report) *report.Refusal {
	f := r.Failure
	if f == nil || r.Job.Interrupted() || f.Limit == nil || *f.Limit < 0 || *f.Limit >= len(r.Limits) {
		return nil
	}
	return &r.Limits[*f.Limit]
}

var resourceNames = map[report.Resource]string{
	report.DiskResource:      "disk space",
	report.FilesResource:     "more open files",
	report.ProcessesResource: "a new process or thread",
	report.MemoryResource:    "memory",
}

func resourceName(r *report.Refusal) string { return cmp.Or(resourceNames[r.Resource], "a resource") }

// refusedWhat names the resource and its limit: "more open files: ulimit -n is 256".
func refusedWhat(r *report.Refusal) string {
	if r.Detail == "" {
		return resourceName(r)
	}
	return resourceName(r) + ": " + r.Detail
}

// usedMost names the mark that has taken the most of a limit, and not given it back.
func (w failureWords) usedMost(r *report.Refusal) string {
	mark := w.mark(r.UsedMost.Mark)
	count := int(min(r.UsedMost.Amount, math.MaxInt32))
	switch r.Resource {
	case report.FilesResource:
		return mark + " left the most open: " + text.Count(count, "file", "files")
	case report.ProcessesResource:
		return mark + " left the most running: " + text.Processes(count)
	}
	return mark + " took the most: " + text.Bytes(r.UsedMost.Amount)
}
