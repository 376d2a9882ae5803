package report

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/brood/brood/internal/text"
)

const howToMake = "`brood run --json FILE` writes one"

// An error quotes at most so many characters of a bad value, and of the path to it.
const (
	quotedRunes = 48
	pathRunes   = 120
)

var (
	errTooLarge     = errors.New("too large")
	errFileTooLarge = fmt.Errorf("%w: a report's size limit is %s; a lower --max-processes makes a smaller one",
		errTooLarge, text.Bytes(MaxFileBytes))
	errNotATime = errors.New("not a time with a zone, such as 2026-01-02T15:04:05Z")
)

// foundText reports whether reading a token met any text, JSON or not.
func foundText(err error) bool {
	_, invalid := errors.AsType[*jsontext.SyntacticError](err)
	return err == nil || invalid
}

// explainRead rewords an error of the JSON decoder for a user. An error of the underlying
// reader only loses the decoder's prefix.
func explainRead(err error) error {
	if errors.Is(err, io.EOF) {
		return errors.New("not a brood report: it is empty; " + howToMake)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the report is truncated: its JSON ends unexpectedly; copy or download it again")
	}
	if invalid, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("the report is damaged: invalid JSON after byte %d: %w", invalid.ByteOffset, invalid.Err)
	}
	return cmp.Or(errors.Unwrap(err), err)
}

var (
	listIndex = regexp.MustCompile(`\.(\d+)\b`)
	jsonKinds = map[jsontext.Kind]string{
		'{': "object", '[': "array", '"': "string", '0': "number", 't': "bool", 'f': "bool",
	}
)

// explainValue names a wrong value and its place in the words of the format, not of Go.
func explainValue(wrong *json.SemanticError) error {
	path := strings.Join(slices.Collect(wrong.JSONPointer.Tokens()), ".")
	path = listIndex.ReplaceAllString(text.Shorten(path, pathRunes), "[$1]")
	switch {
	case errors.Is(wrong.Err, errTooLarge):
		return wrong.Err
	case errors.Is(wrong.Err, errNotATime):
		return fmt.Errorf("the report is damaged: %s: %w", path, wrong.Err)
	}
	found := strings.TrimSpace(jsonKinds[wrong.JSONKind] + " " + string(wrong.JSONValue))
	wanted := kindInWords(wrong.GoType.Kind())
	if errors.Is(wrong.Err, strconv.ErrSyntax) && bytes.ContainsAny(wrong.JSONValue, ".eE") {
		wanted = "a whole number without a point or an exponent"
	}
	return fmt.Errorf("the report is damaged: %s must be %s, not this %s", path, wanted, text.Shorten(found, quotedRunes))
}

func kindInWords(kind reflect.Kind) string {
	switch kind {
	case reflect.Uint16, reflect.Uint32, reflect.Uint64, reflect.Int:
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
