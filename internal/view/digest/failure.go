package digest

import "github.com/brood/brood/internal/report"

// Failure says where the failure of a job began, and why.
func Failure(r *report.Report) []Explanation {
	if r.Failure == nil {
		return nil
	}
	p := r.Index().Process(r.Failure.Process)
	return []Explanation{{Label: "Cause", Lines: []string{p.TitleWithPID() + " " + p.Fate()}}}
}

// Refusals names the resources that were refused, apart from those that [Failure] has.
func Refusals(r *report.Report) (all []Explanation) {
	for _, refusal := range r.Limits {
		all = append(all, Explanation{Label: "Refused", Lines: []string{refusal.Detail}})
	}
	return all
}
