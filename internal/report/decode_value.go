package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/brood/brood/internal/text"
)

// ignored takes any JSON value.
type ignored struct{}

func (ignored) UnmarshalJSON([]byte) error { return nil }

func (d *decoder) value(name string, target any) error {
	var raw json.RawMessage
	if err := d.Decode(&raw); err != nil {
		return err
	}
	d.seen[name] = string(raw) != "null"
	if err := json.Unmarshal(raw, target); err != nil {
		d.note(name, err)
	}
	return nil
}

func decodeList[T any](d *decoder, name string, list *[]T) error {
	opening, err := d.Token()
	if err != nil || opening == nil {
		return err
	}
	d.seen[name], *list = true, []T{}
	if opening != json.Delim('[') {
		d.note(name, errors.New("not a list"))
	}
	if _, nested := opening.(json.Delim); !nested {
		return nil
	}
	for i := 0; d.More(); i++ {
		if i == MaxListEntries {
			return fmt.Errorf("too large: %q has more than %s", name, text.Count(MaxListEntries, "entry", "entries"))
		}
		if opening == json.Delim('{') {
			if _, err := d.Token(); err != nil {
				return err
			}
		}
		var entry T
		err := d.Decode(&entry)
		if _, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			d.note(fmt.Sprintf("%s[%d]", name, i), err)
		} else if err != nil {
			return err
		}
		if d.misfit == nil {
			*list = append(*list, entry)
		}
	}
	_, err = d.Token()
	return err
}

// note keeps a misfit in the words of the format, not of Go.
func (d *decoder) note(where string, err error) {
	if d.misfit != nil {
		return
	}
	d.misfit = fmt.Errorf("%s: %s", where, Shorten(err.Error(), markRunes))
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		field := strings.NewReplacer("Program.", "", "Memory.", "", "Job.", "").Replace(wrong.Field)
		d.misfit = fmt.Errorf("%s must be %s, not this %s",
			strings.TrimSuffix(where+"."+field, "."), kindInWords(wrong.Type.Kind()), Shorten(wrong.Value, nameRunes))
	}
}

func kindInWords(kind reflect.Kind) string {
	switch kind {
	case reflect.Uint32, reflect.Uint64, reflect.Int:
		return "a whole number in range"
	case reflect.Float64:
		return "a number in range"
	case reflect.Bool:
		return "true or false"
	case reflect.String:
		return "a string"
	case reflect.Slice:
		return "a list"
	default:
		return "an object"
	}
}
