package report

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/brood/brood/internal/text"
)

// The reader's limits. They bound its memory, and the size of every view of what it returns.
const (
	MaxFileBytes   = 512 << 20
	MaxListEntries = 2_000_000

	// maxNameBytes bounds the names that views repeat in many rows, and never cut.
	// The longest that brood writes is a mark's, of 1,024 bytes before invalid UTF-8 is replaced.
	maxNameBytes = 4096
	// A doubt has a name and a few words. maxDoubts bounds the work of merging several reports' lists.
	maxDoubtBytes = 2 * maxNameBytes
	maxDoubts     = 1000
	// maxRoles bounds the rows of a diff and the bands of a chart, which has a point
	// for every role and label in every sample. brood itself writes under 20.
	maxRoles = 64

	// A list's entry takes its whole struct in memory, even if its text is only "{}".
	// An entry with the fields that the schema requires takes under 3.5 times its text.
	structBytesPerByte = 4
	// freeStructBytes is allowed on top of that, so that a small report may leave out any field.
	freeStructBytes = 4 << 20
)

// budget keeps the memory of a report's lists of objects in proportion
// to its text. Other lists hold only strings and numbers, which are in proportion anyway.
type budget struct {
	maxEntries int64
	// spareBytes is what entries may still take beyond structBytesPerByte times the text so far.
	spareBytes int64
}

func defaultBudget() *budget { return &budget{maxEntries: MaxListEntries, spareBytes: freeStructBytes} }

// charge accounts for the entry that dec is about to decode, and fails if it exceeds the budget.
func (b *budget) charge(dec *jsontext.Decoder, entry any) error {
	kind, length := dec.StackIndex(dec.StackDepth())
	if kind != '[' {
		return nil
	}
	if t := reflect.TypeOf(entry).Elem(); t.Kind() == reflect.Struct {
		b.spareBytes -= int64(t.Size())
	}
	var excess string
	switch {
	case length == b.maxEntries:
		excess = "more than " + text.Count(int(b.maxEntries), "entry", "entries")
	case b.spareBytes+structBytesPerByte*dec.InputOffset() < 0:
		excess = "too many entries that are empty or nearly so; brood writes no such report"
	default:
		return nil
	}
	return fmt.Errorf("%w: %q has %s", errTooLarge, dec.StackPointer().Parent().LastToken(), excess)
}

// checkNames checks the names that other entries can refer to by an ID. Any other text
// appears in a view a fixed number of times, so the size of the file bounds it.
func checkNames(r *Report) error {
	check := func(list string, i int, names ...*string) error {
		if slices.ContainsFunc(names, func(name *string) bool { return name != nil && len(*name) > maxNameBytes }) {
			return fmt.Errorf("%w: %s[%d] has a name of more than %s", errTooLarge, list, i, text.Bytes(maxNameBytes))
		}
		return nil
	}
	for i := range r.Processes {
		p := &r.Processes[i]
		if err := check("processes", i, &p.Label, (*string)(&p.Role), p.PeakMark); err != nil {
			return err
		}
	}
	for i, c := range r.Containers {
		if err := check("containers", i, c.Name); err != nil {
			return err
		}
	}
	return nil
}

func checkRoles(r *Report) error {
	roles := map[string]bool{}
	add := func(role string) {
		if len(roles) <= maxRoles {
			roles[role] = true
		}
	}
	for _, sample := range r.Timeline {
		for role := range sample.ByRole {
			add(role)
		}
		for label := range sample.ByLabel {
			add(label)
		}
	}
	for i := range r.Processes {
		if role := r.Processes[i].Role; role != "" {
			add(string(role))
		}
	}
	if len(roles) > maxRoles {
		return fmt.Errorf("it names more than %d roles", maxRoles)
	}
	return nil
}
