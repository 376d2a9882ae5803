package markpipe

import (
	"reflect"
	"testing"

	"github.com/brood/brood/internal/track/event"
)

func TestParse(t *testing.T) {
	from := event.ID{PID: 7}
	for line, want := range map[string]*event.Mark{
		"^7 Sa b":                   {Process: from, ForCreator: true, Verb: event.BeginStep, Text: []byte("a b")},
		"7,2048 Ta,b":               {Process: from, Verb: event.BeginTest, Text: []byte("a,b"), Private: 2 << 20},
		"7,99999999999999999999 Ta": {Process: from, Verb: event.BeginTest, Text: []byte("a")},
		"7 ":                        nil,
		"seven Ta":                  nil,
		"":                          nil,
	} {
		if got, ok := parse([]byte(line)); ok != (want != nil) || ok && !reflect.DeepEqual(got, *want) {
			t.Errorf("%q: got %+v, %v", line, got, ok)
		}
	}
}
