package diff

import (
	"maps"
	"slices"
	"strings"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// Missing is a job that the new side lacks, or one shard of it.
type Missing struct {
	Job string `json:"job"`
	// Shard is nil if the whole job is missing.
	Shard *report.Shard `json:"shard"`
}

// findMissing takes the baselines and the new reports by job. It goes by the new reports' own number of shards, so that
// a job may be split anew. A job that has only failed is not missed: a script that ends early can have another name.
func findMissing(olds, news map[string][]*input) []Missing {
	missing := []Missing{}
	for _, name := range slices.Sorted(maps.Keys(olds)) {
		if news[name] == nil {
			missing = append(missing, Missing{Job: name})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(news)) {
		present := news[name]
		for shard := (report.Shard{Index: 1, Total: present[0].place.shard.Total}); shard.IsValid(); shard.Index++ {
			if len(present) > 0 && present[0].place.shard == shard {
				present = present[1:]
			} else {
				missing = append(missing, Missing{Job: name, Shard: new(shard)})
			}
		}
	}
	return missing
}

// maxNamed is how many jobs, shards or marks a sentence names.
const maxNamed = 3

// Lack says which jobs and shards the new side lacks. It is empty if there are none, and is not escaped.
func (d *Diff) Lack() string {
	if len(d.Missing) == 0 {
		return ""
	}
	names := make([]string, len(d.Missing))
	for i, m := range d.Missing {
		names[i] = `"` + m.Job + `"`
		if m.Shard != nil {
			names[i] = "shard " + m.Shard.String() + " of " + names[i]
		}
	}
	return "the new side has no report of " + nameSome(names, ", ")
}

// FailsForLack reports whether [Diff.Lack] fails the build, once the diff has been judged.
func (d *Diff) FailsForLack() bool { return d.failsForMissing }

// nameSome joins the first few phrases, and counts the others.
func nameSome(phrases []string, separator string) string {
	named := slices.Clone(phrases[:min(len(phrases), maxNamed)])
	if more := len(phrases) - len(named); more > 0 {
		named = append(named, "and "+text.Count(more, "other", "others"))
	}
	return strings.Join(named, separator)
}
