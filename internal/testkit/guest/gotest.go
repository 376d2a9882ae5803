package guest

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brood/brood/internal/testkit"
)

// Source is where [Root.AddTests] puts the tests. Each runs in its package's directory below it.
const Source = "/src"

// Inside reports whether this program runs in a guest.
func Inside() bool {
	_, err := os.Stat(RunScript)
	return err == nil
}

// AddTests adds each package's test data and its tests, built with the tag "guest".
func (r *Root) AddTests(packages ...string) {
	r.t.Helper()
	for _, pkg := range packages {
		dir := path.Join(Source, pkg)
		r.runGo("test", "-c", "-vet=off", "-tags=guest", "-o", r.prepare(path.Join(dir, path.Base(pkg)+".test")), "./"+pkg)
		data := filepath.Join(testkit.RepoRoot(r.t), pkg, "testdata")
		if _, err := os.Stat(data); err == nil {
			r.Add(path.Join(dir, "testdata"), data)
		}
	}
}

// RunTests boots the machine, and runs the tests from [Root.AddTests] that match the pattern run but not skip. It fails
// the test if one of them fails or skips itself, or if none runs. It logs all of their output only if all pass, since
// that of hundreds would bury a failure.
func (m Machine) RunTests(t testing.TB, run, skip string) {
	t.Helper()
	m.Root.WriteFile("/guest/tests/run", run)
	m.Root.WriteFile("/guest/tests/skip", skip)
	// A test that hangs must print its stacks before the guest's time is up.
	m.Root.WriteFile("/guest/tests/timeout", (m.Timeout * 3 / 4).String())
	result := m.Run(t, runTests)

	switch {
	case result.Status != 0:
		t.Errorf("tests failed in the guest:\n%s\nits console:\n%s", withoutPasses(t, result.Output), result.Console)
	case strings.Contains(result.Output, "--- SKIP: "):
		t.Errorf("a test was skipped in the guest:\n%s", withoutPasses(t, result.Output))
	case !strings.Contains(result.Output, "--- PASS: "):
		t.Errorf("no test ran in the guest:\n%s", result.Output)
	default:
		t.Log("\n" + result.Output)
	}
}

// withoutPasses returns the verbose output of tests, less the lines of those that passed.
func withoutPasses(t testing.TB, output string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", "tool", "test2json")
	cmd.Stdin = strings.NewReader(output)
	converted, err := cmd.Output()
	check(t, err)

	type event struct{ Action, Test, Output string }
	var kept []event
	// Two packages can have a test of one name, so a pass takes only the lines since its own start.
	starts := map[string]int{}
	for line := range bytes.Lines(converted) {
		var e event
		check(t, json.Unmarshal(line, &e))
		if e.Action == "run" {
			starts[e.Test] = len(kept)
		}
		kept = append(kept, e)
		// The action "pass" comes too late: test2json gives a test the lines after its result too, such as a panic.
		if strings.Contains(e.Output, "--- PASS: "+e.Test+" (") {
			for i := starts[e.Test]; i < len(kept); i++ {
				if kept[i].Test == e.Test {
					kept[i].Output = ""
				}
			}
		}
	}
	var text strings.Builder
	for _, e := range kept {
		text.WriteString(e.Output)
	}
	return text.String()
}

const runTests = `
echo "Linux $(uname -r), up for $(cut -d ' ' -f 1 /proc/uptime) s"
option() { printf -- '-test.%s=%s' "$1" "$(cat "/guest/tests/$1")"; }
status=0
for test in $(find ` + Source + ` -name '*.test' | sort); do
	echo "# $test"
	cd "${test%/*}" && "$test" -test.v "$(option timeout)" "$(option run)" "$(option skip)" || status=1
done
exit $status
`
