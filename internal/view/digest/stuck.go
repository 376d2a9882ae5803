package digest

import "github.com/brood/brood/internal/report"

// Stuck puts the report's chains into words.
func Stuck(r *report.Report) (all []Explanation) {
	index := r.Index()
	for _, chain := range r.Stuck {
		e := Explanation{Label: "Stuck", Lines: []string{"since " + chain.Since.String() + index.InMark(chain.Mark)}}
		for _, link := range chain.Links {
			e.Lines = append(e.Lines, index.Process(link.Process).TitleWithPID()+" is "+string(link.State))
		}
		all = append(all, e)
	}
	return all
}
