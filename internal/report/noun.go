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
	isPresent := map[string]bool{}
	for _, kind := range kinds {
		if kind == LoadMark {
			kind = FileMark
		}
		isPresent[kind] = true
	}
	known := []string{TestMark, StepMark, FileMark, FixtureMark}
	words := slices.DeleteFunc(known, func(kind string) bool { return !isPresent[kind] })
	last := len(words) - 1
	switch {
	case len(words) == 0 || len(words) < len(isPresent):
		return Noun{"mark", "marks"}
	case len(words) == 1:
		return Noun{words[0], words[0] + "s"}
	}
	return Noun{
		One:  strings.Join(words[:last], ", ") + " or " + words[last],
		Many: strings.Join(words[:last], "s, ") + "s and " + words[last] + "s",
	}
}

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
	return x.NounFor(kinds...)
}

// NounFor is like the function of that name, but calls the tests packages if each is a whole test binary of Go, as
// under plain `go test`.
func (x *Index) NounFor(kinds ...string) Noun {
	noun := NounFor(kinds...)
	if noun != NounFor(TestMark) {
		return noun
	}
	if x.testNoun == (Noun{}) {
		x.testNoun = noun
		if x.testsArePackages() {
			x.testNoun = Noun{"package", "packages"}
		}
	}
	return x.testNoun
}

func (x *Index) testsArePackages() (hasPackage bool) {
	for i := range x.marks {
		m := &x.marks[i]
		if m.Kind != TestMark || len(m.Spans) == 0 {
			continue
		}
		worker := m.Spans[0].Process
		isOtherProgram := worker != nil && !strings.HasSuffix(x.Process(*worker).Executable, ".test")
		if isOtherProgram || strings.Contains(m.Name, " > ") {
			return false
		}
		hasPackage = hasPackage || worker != nil
	}
	return hasPackage
}

// InMark is [Noun.In] for one of the report's marks.
func (x *Index) InMark(name string) string { return x.Noun(name).In(name) }
