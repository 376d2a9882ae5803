package diff

import (
	"cmp"
	"fmt"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/folder"
	"github.com/brood/brood/internal/text"
)

// Inputs collects the reports to compare. They must come from report.Read, which bounds figures.
type Inputs struct {
	// Damaged has an error for each report that could not be read.
	Damaged []error

	olds, news []*input
	// latest has a folder's latest reports of each job, shard and branch.
	latest map[series][]*input
	// hasFolder makes the reports pair by name and shard. Without a folder, the user has chosen the pair.
	hasFolder bool
}

// input is one report. The Report of an old one is nil if it is no baseline.
type input struct {
	*report.Report
	file  folder.File
	place place
	// name is what warnings call it.
	name string
	// hasIdentity is false if the report's name is only a guess, and its shard unknown.
	hasIdentity bool
	// unfinished says why an old report's job may have missed its peak. It would then fail every later run.
	unfinished string
}

// ci returns the zero value outside CI.
func (r *input) ci() report.CI { return *cmp.Or(r.Job.CI, &report.CI{}) }

// place is a job and its shard. A job that is not split is shard 1 of 1.
type place struct {
	job   string
	shard report.Shard
}

// String returns `"e2e" (shard 2/4)`.
func (p place) String() string { return `"` + p.job + `"` + p.shardInBrackets() }

func (p place) shardInBrackets() string {
	if p.shard.Total <= 1 {
		return ""
	}
	return " (shard " + p.shard.String() + ")"
}

func (in *Inputs) newInput(file folder.File, r *report.Report) *input {
	in.hasFolder = in.hasFolder || file.Folder != ""
	shard := report.Shard{Index: 1, Total: 1}
	if r.Job.Shard != nil {
		shard = *r.Job.Shard
	}
	return &input{
		Report: r, file: file, name: file.Name(), place: place{r.JobName(), shard}, hasIdentity: r.Job.Name != "",
	}
}

// AddNew adds a report of the side that is judged.
func (in *Inputs) AddNew(file folder.File, r *report.Report) {
	in.news = append(in.news, in.newInput(file, r))
}

// AddOld adds a report that may serve as a baseline.
func (in *Inputs) AddOld(file folder.File, r *report.Report) {
	old := in.newInput(file, r)
	in.olds = append(in.olds, old)
	if old.unfinished = r.Unfinished(); old.unfinished != "" {
		old.Report = nil
	} else if file.Folder != "" {
		in.keepLatest(old)
	}
}

// check refuses reports that cannot be paired.
func (in *Inputs) check() error {
	var first *input
	for _, old := range in.olds {
		switch {
		case old.file.Folder != "" || !old.hasIdentity:
		case old.unfinished != "" && old.place.shard.Total == 1:
			// It is left out anyway, and a script that ends early can have another name.
		case first == nil:
			first = old
		case old.place != first.place:
			return refuse(first, old, "so they cannot both be baselines of one report. "+
				"To compare several jobs or shards, name two folders: brood diff OLD NEW")
		}
	}
	places, jobs := map[place]*input{}, map[string]*input{}
	for _, now := range in.news {
		if other := places[now.place]; other != nil && other.ci().Attempt != now.ci().Attempt {
			return refuse(other, now, "in two attempts, but the new side may have only one. Remove the earlier")
		} else if other != nil {
			return refuse(other, now, "but the new side may have only one run. "+
				"If these are different jobs or shards, run them with --name or --shard")
		}
		if other := jobs[now.place.job]; other != nil && other.place.shard.Total != now.place.shard.Total {
			return refuse(other, now, "so they are of different runs, but the new side may have only one")
		}
		places[now.place], jobs[now.place.job] = now, now
	}
	return nil
}

func refuse(a, b *input, consequence string) error {
	what := fmt.Sprintf("%s is of %s, and %s of %s", a.name, a.place, b.name, b.place)
	if a.place == b.place {
		what = fmt.Sprintf("%s and %s are both of %s", a.name, b.name, a.place)
	}
	return fmt.Errorf("%s, %s", text.Safe(what), consequence)
}

// nameByRole replaces the names of files that the user has listed, since each has an obvious role.
func (in *Inputs) nameByRole() {
	for i, old := range in.olds {
		old.name = fmt.Sprint("old report ", i+1)
	}
	if len(in.olds) == 1 {
		in.olds[0].name = "the old report"
	}
	in.news[0].name = "the new report"
}
