// Package testkit is what brood's tests and benchmarks share: the programs
// under test, plain users, private namespaces and browsers.
//
// Only tests and benchmarks import it, and it imports nothing of the product, so
// that any package's tests can use it.
package testkit

import (
	"fmt"
	"os"
	"os/exec"
	"testing"
)

// Need skips the test unless ok, and names what is missing. With CI=true it
// fails the test instead, so that CI cannot pass by running nothing.
func Need(t testing.TB, ok bool, what string, args ...any) {
	t.Helper()
	if ok {
		return
	}
	missing := fmt.Sprintf(what, args...)
	if os.Getenv("CI") == "true" {
		t.Fatalf("needs %s (with CI=true nothing is skipped)", missing)
	}
	t.Skipf("needs %s", missing)
}

// NeedRoot needs the test to run as root.
func NeedRoot(t testing.TB) {
	t.Helper()
	Need(t, os.Geteuid() == 0, "root")
}

// NeedProgram needs a program on PATH, and returns its path.
func NeedProgram(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	Need(t, err == nil, "%s on PATH; on Debian, `make test` as root installs it", name)
	return path
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
