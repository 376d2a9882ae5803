// Package diff compares reports with their baselines, and checks the growth against limits.
//
// A [Pair] is one new report with its baselines, and has the peaks. A [Job] has the pairs of all its shards, and what
// must be compared across them, since tests move between shards: the tests, and the CPU time.
package diff

import (
	"cmp"
	"io"
	"maps"
	"slices"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/folder"
	"github.com/brood/brood/internal/text"
)

// Schema names the format of a Diff in JSON.
const Schema = "brood.diff/v1"

// Diff is how one job, or the jobs of a pipeline, changed. Its lists start with the largest change.
type Diff struct {
	Schema string `json:"schema"`
	// Baselines counts the old reports, without those that were left out.
	Baselines int `json:"baselines"`
	// Missing has the jobs and shards that the new side lacks.
	Missing []Missing `json:"missing"`
	// Damaged says of each report that could not be read why that is.
	Damaged []string `json:"damaged"`
	// Warnings say why the figures may not be comparable.
	Warnings []string      `json:"warnings"`
	Gates    []report.Gate `json:"gates"`
	Totals   Totals        `json:"totals"`
	// Jobs has those of the new side, by name.
	Jobs []*Job `json:"jobs"`
	// PeakMemoryDoubts says why a range of the peak is wide.
	PeakMemoryDoubts Doubts `json:"peak_memory_doubts"`
	// RolesAtPeak is each role's part of the private peak, and RolePeaks the
	// private peak of its heaviest process.
	RolesAtPeak   []Named `json:"roles_at_peak"`
	RolePeaks     []Named `json:"role_peaks"`
	RoleProcesses []Named `json:"role_processes"`
	// Marks has private peaks, MarksMemory peaks of memory, and MarksGrowth what each grew.
	Marks       []Named `json:"marks"`
	MarksMemory []Named `json:"marks_memory"`
	MarksGrowth []Named `json:"marks_growth"`
	// MarksDuration and MarksCPU are in milliseconds, and leave out retries.
	MarksDuration []Named `json:"marks_duration"`
	MarksCPU      []Named `json:"marks_cpu"`
	// NoisyMarks names those that --max-mark-growth left out, because their baselines differ too much.
	NoisyMarks []string `json:"noisy_marks"`
	// Programs and Leaks count processes.
	Programs []Named `json:"programs"`
	Leaks    []Named `json:"leaks"`

	// pairs and marks have those of all jobs.
	pairs []*Pair
	marks []*markChange
	// failsForMissing is set by Judge.
	failsForMissing bool
}

// Compare takes one or more baselines, and then the new report, whatever their names and shards.
func Compare(reports ...*report.Report) *Diff {
	var in Inputs
	last := len(reports) - 1
	for _, r := range reports[:last] {
		in.AddOld(folder.File{}, r)
	}
	in.AddNew(folder.File{}, reports[last])
	return in.compare()
}

// Compare pairs the reports and compares them. Its error means that the user has named reports that cannot be paired.
func (in *Inputs) Compare() (*Diff, error) {
	if err := in.check(); err != nil {
		return nil, err
	}
	return in.compare(), nil
}

func (in *Inputs) compare() *Diff {
	d := &Diff{
		Schema: Schema, Missing: []Missing{}, Damaged: []string{}, Gates: []report.Gate{}, Jobs: []*Job{},
		NoisyMarks: []string{}, PeakMemoryDoubts: Doubts{Old: []string{}, New: []string{}},
	}
	for _, err := range in.Damaged {
		d.Damaged = append(d.Damaged, err.Error())
	}
	baselines, ofBaselines := in.baselines()
	if in.hasFolder || len(in.news) == 0 {
		olds, news := groupByJob(baselines), groupByJob(in.news)
		d.Missing = findMissing(olds, news)
		for _, name := range slices.Sorted(maps.Keys(news)) {
			d.Jobs = append(d.Jobs, compareJob(olds[name], news[name], true))
		}
	} else {
		in.nameByRole()
		d.Jobs = append(d.Jobs, compareJob(baselines, in.news, false))
	}
	d.joinJobs()
	d.Warnings = d.warnings(in, ofBaselines)
	return d
}

// groupByJob returns each job's reports, in the order of their shards.
func groupByJob(reports []*input) map[string][]*input {
	byJob := map[string][]*input{}
	for _, r := range slices.SortedStableFunc(slices.Values(reports), func(a, b *input) int {
		return cmp.Compare(a.place.shard.Index, b.place.shard.Index)
	}) {
		byJob[r.place.job] = append(byJob[r.place.job], r)
	}
	return byJob
}

// joinJobs fills in what the diff says of all jobs together.
func (d *Diff) joinJobs() {
	var olds [][]*input
	var news, newsWithoutBaseline []*input
	for _, j := range d.Jobs {
		d.Baselines += j.Baselines
		d.pairs = append(d.pairs, j.pairs...)
		d.marks = append(d.marks, j.marks...)
		for _, m := range j.marks {
			m.job = d.jobLabel(j)
		}
		if jobOlds, jobNews := j.sides(); jobOlds != nil {
			olds, news = append(olds, jobOlds...), append(news, jobNews...)
		} else {
			newsWithoutBaseline = append(newsWithoutBaseline, jobNews...)
		}
	}
	if olds == nil {
		news = newsWithoutBaseline
	}
	d.Totals = compareTotals(olds, news)
	for _, p := range d.pairs {
		d.PeakMemoryDoubts.Old = addDoubts(d.PeakMemoryDoubts.Old, p.oldPeak)
		d.PeakMemoryDoubts.New = addDoubts(d.PeakMemoryDoubts.New, p.newPeak)
	}
	d.RolesAtPeak, d.RolePeaks, d.RoleProcesses = d.list(rolesAtPeak), d.list(rolePeaks), d.list(roleProcesses)
	d.Programs, d.Leaks = d.list(programs), d.list(leaks)
	d.Marks, d.MarksMemory = listMarks(d.marks, privateOfMark), listMarks(d.marks, memoryOfMark)
	d.MarksGrowth = listMarks(d.marks, growthOfMark)
	d.MarksDuration, d.MarksCPU = listMarks(d.marks, durationOfMark), listMarks(d.marks, cpuOfMark)
}

// list returns one list of all pairs.
func (d *Diff) list(which int) []Named {
	all := []Named{}
	for _, p := range d.pairs {
		for _, change := range p.lists[which] {
			change.Job, change.Shard = d.jobLabel(p.job), p.shardLabel()
			all = append(all, change)
		}
	}
	slices.SortStableFunc(all, largestFirst)
	return all
}

// jobLabel returns a job's name, unless there is no other job to tell it from.
func (d *Diff) jobLabel(j *Job) string {
	if len(d.Jobs) == 1 {
		return ""
	}
	return j.Name
}

// WriteJSON writes a diff as indented JSON.
func WriteJSON(w io.Writer, d *Diff) error { return text.WriteJSON(w, d) }
