package broodtest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brood/brood/internal/testkit"
)

const helperPrefix = "helper:"

// Main is a TestMain that lets the test binary serve as a job's command: when
// started through [Helper], it runs the named function instead of the tests.
func Main(m *testing.M, helpers map[string]func(args []string) error) {
	BecomeHelper(helpers)
	m.Run()
}

// BecomeHelper is the first half of [Main], for a TestMain that has more to do.
// It returns only if the binary was not started through [Helper].
func BecomeHelper(helpers map[string]func(args []string) error) {
	if len(os.Args) < 2 || !strings.HasPrefix(os.Args[1], helperPrefix) {
		return
	}
	if err := helpers[strings.TrimPrefix(os.Args[1], helperPrefix)](os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, os.Args[1], err)
		os.Exit(1)
	}
	os.Exit(0)
}

// Helper returns the command line of one of [Main]'s helpers. Every user can run it.
func Helper(t testing.TB, name string, args ...string) []string {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return append([]string{Copy(t, self, "helper"), helperPrefix + name}, args...)
}

// Copy gives a program another name, in a directory that every user can read.
func Copy(t testing.TB, program, name string) string {
	t.Helper()
	path := filepath.Join(testkit.TempDir(t), name)
	if os.Link(program, path) == nil {
		return path
	}
	// Were the file open here, a parallel test's fork could keep it busy.
	if output, err := exec.Command("install", "-m", "755", program, path).CombinedOutput(); err != nil {
		t.Fatalf("copy %s: %v\n%s", program, err, output)
	}
	return path
}
