package testkit

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// RepoRoot returns the directory of go.mod. There is none in a guest.
func RepoRoot(t testing.TB) string {
	t.Helper()
	root, err := repoRoot()
	must(t, err)
	return root
}

// startDir is taken before any test can change directory.
var startDir, _ = os.Getwd()

func repoRoot() (string, error) {
	for dir := startDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, nil
		}
	}
	return "", errors.New("find the repository: no go.mod above the working directory")
}

// Brood returns the path of a static brood that every user can run:
// $BROOD_BINARY if that is set, else one built from the checkout.
func Brood(t testing.TB) string {
	t.Helper()
	return brood.get(t)
}

// Scenario is like [Brood] for the C program in testdata/scenario and
// $BROOD_SCENARIO.
func Scenario(t testing.TB) string {
	t.Helper()
	return scenario.get(t)
}

var (
	brood = program{name: "brood", variable: "BROOD_BINARY", tool: "go", build: func(out string) *exec.Cmd {
		cmd := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-o", out, "./cmd/brood")
		cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
		return cmd
	}}
	scenario = program{name: "scenario", variable: "BROOD_SCENARIO", tool: "make", build: func(out string) *exec.Cmd {
		return exec.Command("make", "-s", "-C", "testdata/scenario", "OUT="+out)
	}}
)

// A program is built at most once in a test process. Its build command must
// leave an up-to-date file alone, since other test processes may be running it.
type program struct {
	name, variable, tool string
	build                func(out string) *exec.Cmd

	once sync.Once
	path string
	err  error
}

func (p *program) get(t testing.TB) string {
	t.Helper()
	if given := os.Getenv(p.variable); given != "" {
		return Public(t, given)
	}
	NeedProgram(t, p.tool)
	p.once.Do(func() { p.path, p.err = share(p.name, p.buildAt) })
	must(t, p.err)
	return p.path
}

func (p *program) buildAt(out string) (err error) {
	cmd := p.build(out)
	if cmd.Dir, err = repoRoot(); err != nil {
		return err
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("build %s: %w\n%s", p.name, err, output)
	}
	return os.Chmod(out, 0o755)
}
