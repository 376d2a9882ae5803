package broodtest

import (
	"regexp"
	"strings"
	"testing"
	"time"
)

var timesLine = regexp.MustCompile(`(?m)^\d+m[\d.]+s \d+m[\d.]+s$`)

// ShellTimes finds what a shell's `times` has printed, and returns the CPU time of that shell and its children. bash
// gives milliseconds, and dash only ticks.
func ShellTimes(t testing.TB, output string) (sum time.Duration) {
	t.Helper()
	lines := timesLine.FindAllString(output, -1)
	if len(lines) != 2 {
		t.Fatalf("no times in %q", output)
	}
	for field := range strings.FieldsSeq(strings.Join(lines, " ")) {
		part, err := time.ParseDuration(field)
		if err != nil {
			t.Fatal(err)
		}
		sum += part
	}
	return sum
}
