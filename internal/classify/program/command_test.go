package program

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestParseCommand(t *testing.T) {
	for raw, want := range map[string]Command{
		"":                         nil,
		"chrome\x00a b\x00--c\x00": {"chrome", "a b", "--c"},
		"/My Apps/chrome --dir=/A B --type=renderer\x00\x00\x00": {"/My Apps/chrome", "--dir=/A B", "--type=renderer"},
		"chrome --type=gpu-process\x00leftover\x00":              {"chrome", "--type=gpu-process"},
	} {
		if diff := cmp.Diff(want, ParseCommand([]byte(raw))); diff != "" {
			t.Errorf("%q: %s", raw, diff)
		}
	}
}
