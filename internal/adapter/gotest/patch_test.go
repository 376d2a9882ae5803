package gotest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A Go that has changed package testing must get no hook at all, since some alone would leave tests open.
func TestAPatchThatFitsInPartIsRefused(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "testing.go")
	var source strings.Builder
	for _, i := range insertions {
		source.WriteString(i.after + "\n")
	}
	for name, c := range map[string]struct {
		source string
		fits   bool
	}{
		"all":       {source.String(), true},
		"one lacks": {strings.Replace(source.String(), "Parallel", "Concurrent", 1), false},
		"one twice": {source.String() + insertions[0].after, false},
	} {
		if err := os.WriteFile(path, []byte(c.source), 0o644); err != nil {
			t.Fatal(err)
		}
		if _, err := patchArguments([]string{"-std", path}, dir); (err == nil) != c.fits {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
