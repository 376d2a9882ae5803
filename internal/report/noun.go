package report

import (
	"slices"
	"strings"

	"github.com/brood/brood/internal/text"
)

// The kinds of marks. A script sets a step with `brood mark`, and an adapter sets the others.
const (
	TestMark    = "test"
	StepMark    = "step"
	FileMark    = "file"
	LoadMark    = "load" // the loading of a file of tests
	FixtureMark = "fixture"
)

// Noun is what views call some marks, such as "test or file" and "tests and files".
// It holds no text from a report, so it needs no escaping.
type Noun struct{ One, Many string }

// NounFor returns the noun for marks of these kinds. It is "mark" if one of the kinds is unknown.
func NounFor(kinds ...string) Noun {
	order := []string{TestMark, StepMark, FileMark, FixtureMark}
	var words []string
	for _, kind := range kinds {
		if kind == LoadMark {
			kind = FileMark
		}
		if !slices.Contains(order, kind) {
			return Noun{"mark", "marks"}
		}
		if !slices.Contains(words, kind) {
			words = append(words, kind)
		}
	}
	slices.SortFunc(words, func(a, b string) int { return slices.Index(order, a) - slices.Index(order, b) })
	switch last := len(words) - 1; last {
	case -1:
		return Noun{"mark", "marks"}
	case 0:
		return Noun{words[0], words[0] + "s"}
	default:
		return Noun{
			One:  strings.Join(words[:last], ", ") + " or " + words[last],
			Many: strings.Join(words[:last], "s, ") + "s and " + words[last] + "s",
		}
	}
}

// Count returns a number with the noun: "1 test", "3 tests".
func (n Noun) Count(count int) string { return text.Count(count, n.One, n.Many) }

// More returns a number with "more" and the noun: "3 more tests".
func (n Noun) More(count int) string { return text.Count(count, "more "+n.One, "more "+n.Many) }

// In returns a phrase such as `, in test "NAME"`, or nothing for an empty name.
func (n Noun) In(name string) string {
	if name == "" {
		return ""
	}
	return ", in " + n.One + ` "` + name + `"`
}

// Noun returns the noun for the report's marks of these names.
func (x *Index) Noun(names ...string) Noun {
	if x.markKinds == nil {
		x.markKinds = map[string]string{}
		for _, m := range x.marks {
			x.markKinds[m.Name] = m.Kind
		}
	}
	kinds := make([]string, len(names))
	for i, name := range names {
		kinds[i] = x.markKinds[name]
	}
	return NounFor(kinds...)
}

// InMark is [Noun.In] for one of the report's marks.
func (x *Index) InMark(name string) string { return x.Noun(name).In(name) }
