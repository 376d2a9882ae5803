package report

import (
	"fmt"
	"reflect"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/brood/brood/internal/text"
)

// An entry takes its whole struct in memory, even if its text is only "{}". One
// that has the fields which the schema requires takes under 3 times its text.
const (
	structBytesPerByte = 4
	// freeStructBytes lets a small report leave out whatever it likes.
	freeStructBytes = 4 << 20
)

// maxRoles bounds the rows of a comparison and the bands of a chart, which has
// a point for every role and label in every sample. brood itself writes under 20.
const maxRoles = 64

// budget keeps the memory of a report's lists, and of its marks' spans, in proportion
// to its text. Other lists hold only strings and numbers, which are in proportion anyway.
type budget struct {
	structBytes int64
	markOptions json.Options
}

// admit is asked before an entry of a section, or a span, is decoded.
func (b *budget) admit(dec *jsontext.Decoder, entry any) error {
	kind, length := dec.StackIndex(dec.StackDepth())
	if kind != '[' {
		return nil
	}
	if t := reflect.TypeOf(entry).Elem(); t.Kind() == reflect.Struct {
		b.structBytes += int64(t.Size())
	}
	var excess string
	switch {
	case length == MaxListEntries:
		excess = "more than " + text.Count(MaxListEntries, "entry", "entries")
	case b.structBytes > freeStructBytes+structBytesPerByte*dec.InputOffset():
		excess = "too many entries that are empty or nearly so; brood writes no such report"
	default:
		return nil
	}
	return fmt.Errorf("%w: %q has %s", errTooLarge, dec.StackPointer().Parent().LastToken(), excess)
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
