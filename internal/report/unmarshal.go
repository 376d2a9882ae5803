package report

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// A section is a top-level field of a report, and an entry is one of a section's fields or list
// elements. Inside a section, names and nulls follow the rules of encoding/json.
func sectionOptions(b *budget) json.Options {
	withInnerLists := json.WithUnmarshalers(json.JoinUnmarshalers(
		charging[Span](b), charging[Link](b), charging[Wait](b), charging[Sender](b)))
	// Charging before each entry stops a list before it has outgrown the budget.
	unmarshalEntry := func(dec *jsontext.Decoder, entry any) error {
		if dec.StackDepth() == 1 {
			return json.SkipFunc
		}
		if err := b.charge(dec, entry); err != nil {
			return err
		}
		switch entry.(type) {
		case *Mark, *Chain, *Process:
			return json.UnmarshalDecode(dec, entry, entryOptions, withInnerLists)
		}
		return json.UnmarshalDecode(dec, entry, entryOptions)
	}
	unmarshalers := json.JoinUnmarshalers(json.UnmarshalFromFunc(unmarshalTime), json.UnmarshalFromFunc(unmarshalEntry))
	return json.JoinOptions(
		json.MatchCaseInsensitiveNames(true), jsonv1.MatchCaseSensitiveDelimiter(true), json.WithUnmarshalers(unmarshalers))
}

// charging charges the budget for each T in a list, and leaves the decoding to the library.
func charging[T any](b *budget) *json.Unmarshalers {
	return json.UnmarshalFromFunc(func(dec *jsontext.Decoder, entry *T) error {
		return cmp.Or(b.charge(dec, entry), json.SkipFunc)
	})
}

var entryOptions = json.JoinOptions(jsonv1.MergeWithLegacySemantics(true), json.WithUnmarshalers(nil))

// unmarshal reads one report from a stream, without holding its text whole.
func unmarshal(source io.Reader, b *budget) (*Report, error) {
	dec := jsontext.NewDecoder(source, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if dec.PeekKind() != '{' {
		_, err := dec.ReadToken()
		if foundText(err) {
			return nil, errors.New("not a brood report: it does not start with a JSON object; " + howToMake)
		}
		return nil, explainRead(err)
	}
	r := &Report{}
	found := sections{options: sectionOptions(b), present: map[string]bool{}}
	err := json.UnmarshalDecode(dec, r, json.WithUnmarshalers(json.UnmarshalFromFunc(found.unmarshal)))
	switch {
	case found.present["schema"] && checkSchema(r.Schema) != nil:
		return nil, checkSchema(r.Schema)
	case err != nil:
		return nil, explainRead(err)
	case !found.present["schema"]:
		return nil, errors.New(`not a brood report: it has no "schema"; ` + howToMake)
	case found.wrongValue != nil:
		return nil, explainValue(found.wrongValue)
	}
	for _, name := range []string{"evidence", "totals", "processes"} {
		if !found.present[name] {
			return nil, fmt.Errorf("the report is damaged: it has no %q", name)
		}
	}
	end := dec.InputOffset()
	_, err = dec.ReadToken()
	if foundText(err) {
		const hint = "a file holds one report and nothing else"
		return nil, fmt.Errorf("trailing data follows the report after byte %d: %s", end, hint)
	} else if !errors.Is(err, io.EOF) {
		return nil, explainRead(err)
	}
	return r, nil
}

// sections records which sections a report has, and its first wrong value.
type sections struct {
	options    json.Options
	present    map[string]bool
	wrongValue *json.SemanticError
}

// unmarshal decodes one section. After a wrong value it skips to the next section, because
// "schema" may come last, and a newer schema would be the real cause to report.
func (s *sections) unmarshal(dec *jsontext.Decoder, section any) error {
	if dec.StackDepth() == 0 {
		return json.SkipFunc
	}
	if dec.PeekKind() == 'n' {
		return dec.SkipValue()
	}
	name := dec.StackPointer().LastToken()
	err := json.UnmarshalDecode(dec, section, s.options)
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
		s.wrongValue = cmp.Or(s.wrongValue, wrong)
		err = nil
		for err == nil && dec.StackDepth() > 1 {
			_, err = dec.ReadToken()
		}
	}
	if err == nil {
		s.present[name] = true
	}
	return err
}

// unmarshalTime also takes a time as other tools write it back: with a space
// for the T, or without the colon in its zone.
func unmarshalTime(dec *jsontext.Decoder, at *time.Time) error {
	var written string
	if err := json.UnmarshalDecode(dec, &written); err != nil || written == "" {
		return err
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700"} {
		if parsed, err := time.Parse(layout, strings.Replace(written, " ", "T", 1)); err == nil {
			*at = parsed.UTC()
			return nil
		}
	}
	return errNotATime
}
