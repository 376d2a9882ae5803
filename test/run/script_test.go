package run_test

import (
	"errors"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

// The scripts have one command of their own: `run STATUS ARG...` runs
// `brood run ARG...` with the source under test, and expects that status.
func TestScripts(t *testing.T) {
	eachSource(t, func(t *testing.T, source string) {
		brood := broodtest.Copy(t, testkit.Brood(t), "brood")
		run := func(ts *testscript.TestScript, _ bool, args []string) {
			status := 0
			err := ts.Exec(brood, append([]string{"run", "--source", source}, args[1:]...)...)
			if exit, ok := errors.AsType[*exec.ExitError](err); ok {
				status, err = exit.ExitCode(), nil
			}
			ts.Check(err)
			if strconv.Itoa(status) != args[0] {
				ts.Fatalf("status %d, want %s", status, args[0])
			}
		}
		testscript.Run(t, testscript.Params{
			Dir:       "testdata",
			Deadline:  time.Now().Add(testkit.CommandTimeout),
			Cmds:      map[string]func(*testscript.TestScript, bool, []string){"run": run},
			Condition: func(name string) (bool, error) { return name == source, nil },
			Setup: func(env *testscript.Env) error {
				env.Setenv("PATH", filepath.Dir(brood)+":"+env.Getenv("PATH"))
				env.Setenv("BROOD_SOCKET", filepath.Join(env.WorkDir, "no-agent.sock"))
				return nil
			},
		})
	})
}
