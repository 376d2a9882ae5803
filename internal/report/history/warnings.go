package history

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/brood/brood/internal/text"
)

// maxNamed is how many reasons or setups a warning names.
const maxNamed = 3

func (j *Job) warnings(timeline []*run) (warnings []string) {
	add := func(count int, format string, args ...any) {
		if count > 0 {
			runs := text.Count(count, "run", "runs")
			warnings = append(warnings, fmt.Sprintf(format, append([]any{runs}, args...)...))
		}
	}
	reasons, setups := map[string]int{}, map[string]int{}
	var starved, doubted int
	var doubt string
	for i, r := range j.Timeline {
		entries := timeline[i].entries()
		if n := slices.IndexFunc(entries, func(e *entry) bool { return e.markDoubt != "" }); n >= 0 {
			doubted++
			doubt = entries[n].markDoubt
		}
		if r.LeftOut != nil {
			reasons[*r.LeftOut]++
			continue
		}
		setups[j.Setups[r.Setup]]++
		if r.Duration != nil && math.IsNaN(timeline[i].figure(Duration)) {
			starved++
		}
	}
	if j.Branch != nil {
		add(j.Runs-len(j.Timeline), "left out %s of other branches than %s, which --branch changes", *j.Branch)
	}
	add(len(j.Timeline)-j.ComparedRuns, "left out the totals of %s: %s", mostCommon(reasons, countReason))
	add(doubted, "left out the figures of tests and steps in %s; in the latest, %s", doubt)
	add(starved, "left out the wall time of %s that other work starved of CPU")
	if len(setups) > 1 {
		warnings = append(warnings, "compared runs only with those of the same setup: "+mostCommon(setups, countSetup))
	}
	return warnings
}

func countReason(reason string, count int) string {
	if verb, rest, _ := strings.Cut(reason, " "); count > 1 {
		plurals := map[string]string{"was": "were", "is": "are", "has": "have", "lacks": "lack"}
		if plural, differs := plurals[verb]; differs {
			reason = plural + " " + rest
		}
	}
	return text.Number(count) + " " + strings.Replace(reason, "one of its processes", "a process", 1)
}

func countSetup(setup string, count int) string {
	return text.Count(count, "run", "runs") + " with " + setup
}

func mostCommon(counts map[string]int, describe func(string, int) string) string {
	keys := slices.Sorted(maps.Keys(counts))
	slices.SortStableFunc(keys, func(a, b string) int { return counts[b] - counts[a] })
	var parts []string
	for _, key := range keys[:min(len(keys), maxNamed)] {
		parts = append(parts, describe(key, counts[key]))
	}
	if len(keys) > maxNamed {
		parts = append(parts, "and others")
	}
	return strings.Join(parts, "; ")
}
