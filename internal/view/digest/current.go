package digest

import (
	"fmt"
	"strings"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// CurrentState describes an open job in one line: its memory, who holds the most, and the open marks with their
// workers.
func CurrentState(r *report.Report) string {
	const few = 3
	memory := r.MemoryNow()
	words := "the job holds " + text.MaybeBytes(memory)
	if room := r.Host.RoomBytes; memory != nil && room != nil && *room > 0 && *memory >= *room/100 {
		words += fmt.Sprintf(", %.0f%% of its room of %s", float64(*memory)/float64(*room)*100, text.Bytes(*room))
	}
	ending := newBuilder(r, few).ending()
	var heaviest []string
	for _, e := range ending.Running.Entries {
		holder := e.What + " " + text.MaybeBytes(e.Bytes)
		if ending.Marks.Total > 1 {
			holder += around(" ", e.Detail, "")
		}
		heaviest = append(heaviest, holder)
	}
	if len(heaviest) > 0 {
		words += ": " + strings.Join(heaviest, ", ")
	}
	if marks, more := ending.Marks.First(few); len(marks) > 0 {
		noun := ending.Marks.Noun.Many
		if len(marks) == 1 {
			noun = ending.Marks.Noun.One
		}
		var names []string
		for _, mark := range marks {
			names = append(names, `"`+mark.What+`"`+around(" ", mark.Detail, ""))
		}
		words += "; in " + noun + " " + strings.Join(names, ", ")
		if more > 0 {
			words += " and " + text.Number(more) + " more"
		}
	}
	return words
}
