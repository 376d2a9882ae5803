package guest

import (
	"os"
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

// RunTests boots the machine, runs the tests from [Root.AddTests] that match the
// pattern run but not skip, and logs their output. It fails the test if one of
// them fails or skips itself, or if none runs.
func (m Machine) RunTests(t testing.TB, run, skip string) {
	t.Helper()
	m.Root.WriteFile("/guest/tests/run", run)
	m.Root.WriteFile("/guest/tests/skip", skip)
	// A test that hangs must print its stacks before the guest's time is up.
	m.Root.WriteFile("/guest/tests/timeout", (m.Timeout * 3 / 4).String())
	result := m.Run(t, runTests)

	t.Log("\n" + result.Output)
	switch {
	case result.Status != 0:
		t.Errorf("tests failed in the guest; its console:\n%s", result.Console)
	case strings.Contains(result.Output, "--- SKIP: "):
		t.Error("a test was skipped in the guest")
	case !strings.Contains(result.Output, "--- PASS: "):
		t.Error("no test ran in the guest")
	}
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
