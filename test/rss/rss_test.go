// Package rss_test drives the built `brood rss` with the scripts in testdata.
package rss_test

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/brood/brood/internal/testkit"
)

func TestScripts(t *testing.T) {
	brood := testkit.Brood(t)
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// rss STATUS ARG... runs brood rss, and expects that status.
			"rss": func(ts *testscript.TestScript, _ bool, args []string) {
				status := 0
				err := ts.Exec(brood, append([]string{"rss"}, args[1:]...)...)
				if exit, ok := errors.AsType[*exec.ExitError](err); ok {
					status, err = exit.ExitCode(), nil
				}
				ts.Check(err)
				if strconv.Itoa(status) != args[0] {
					ts.Fatalf("status %d, want %s", status, args[0])
				}
			},
		},
		Setup: func(env *testscript.Env) error {
			env.Setenv("BROOD", brood)
			env.Setenv("SELF", strconv.Itoa(os.Getpid()))
			return nil
		},
	})
}
