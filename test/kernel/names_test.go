package kernel

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/brood/brood/internal/testkit"
)

// Each fits the kernel's 15 bytes for a name.
var hostileNames = []string{
	") Z 1 1 1 (",
	"a\nVmRSS:\t1 kB",
	"\x1b[2J\x1b]0;x\a",
	"\xff\xfe\xc3",
	`"},\<b>&%s`,
	"\u202egnp.exe",
	"x (deleted)",
	" ",
}

func TestHostileExecutableNames(t *testing.T) {
	dir := testkit.TempDir(t)
	var paths []string
	for _, name := range append([]string{strings.Repeat("n", 255)}, hostileNames...) {
		paths = append(paths, copyScenario(t, filepath.Join(dir, name)))
	}
	o := runScenario(t, append([]string{"run"}, paths...)...)
	o.wantExact()
	o.wantPlainSummary()

	reported := map[string]bool{}
	for _, p := range o.Processes {
		reported[p.Executable] = true
	}
	for _, path := range paths {
		// JSON cannot hold the others as they are.
		if utf8.ValidString(path) && !reported[path] {
			t.Errorf("no process has the executable %q", path)
		}
	}
}

// Leaked processes are read from /proc and named in the summary.
func TestHostileNamesOfLeaks(t *testing.T) {
	for _, source := range []string{"bpf", "procfs"} {
		t.Run(source, func(t *testing.T) {
			o := start(t, withSource(source, "--grace", "50ms"), append([]string{"daemons", "8"}, hostileNames...)...).finish()
			o.wantPlainSummary()
			o.wantCount("leaked", o.Totals.Leaked, 8)
			for _, w := range o.labelled("daemon") {
				p := o.record(w)
				if !p.Leaked || p.Now == nil {
					t.Fatalf("daemon %q: leaked %t, memory now %v", p.Name, p.Leaked, p.Now)
				}
				o.wantBytes("a daemon's RSS now", p.Now.RSSBytes, w.RSS, statusSlack())
			}
		})
	}
}

func (o outcome) wantPlainSummary() {
	o.t.Helper()
	if !utf8.ValidString(o.Stderr) || strings.ContainsAny(o.Stderr, "\x1b\a\u202e") ||
		strings.Contains(o.Stderr, "\nVmRSS") {
		o.t.Errorf("a name reached the terminal as it is: %q", o.Stderr)
	}
}

// copyScenario returns path, which now holds the scenario program.
func copyScenario(t *testing.T, path string) string {
	t.Helper()
	program, err := os.ReadFile(testkit.Scenario(t))
	check(t, err)
	check(t, os.WriteFile(path, program, 0o700))
	check(t, os.Chmod(path, 0o755))
	return path
}
