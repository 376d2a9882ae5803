package report

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/reporttest"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

func TestScripts(t *testing.T) {
	brood := testkit.Brood(t)
	heavier := reporttest.Counted()
	reporttest.SetPeak(heavier, 660, 660, 660)
	for _, peak := range []*uint64{
		heavier.Totals.PeakPrivateBytes, heavier.Marks[1].PeakMemoryBytes, heavier.Marks[1].PeakPrivateBytes,
	} {
		*peak += 60 * reporttest.MiB
	}
	shared := reporttest.Counted()
	reporttest.SetPeak(shared, 900, 900, 900)
	*shared.Totals.PeakSharedBytes += 300 * reporttest.MiB
	shared.AtMemoryPeak[3].SharedBytes += 300 * reporttest.MiB
	starved := reporttest.Starved()
	reporttest.SetPeak(starved, 600, 600, 600)
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("BROOD", brood)
			for name, r := range map[string]*report.Report{
				"clean": reporttest.Clean(), "heavier": heavier, "troubled": reporttest.Troubled(),
				"hostile": reporttest.Named(reporttest.Attack),
				"counted": reporttest.Counted(), "sampled": reporttest.Sampled(), "doubted": reporttest.Doubted(),
				"shared": shared, "starved": starved, "grown": reporttest.Grown(),
			} {
				broodtest.WriteReport(t, r, filepath.Join(env.WorkDir, name+".json"))
			}
			return os.WriteFile(filepath.Join(env.WorkDir, "minimal.json"), []byte(reporttest.Minimal), 0o644)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// "status N ARG..." runs brood and expects that exit status.
			"status": func(ts *testscript.TestScript, _ bool, args []string) {
				err := ts.Exec(brood, args[1:]...)
				got := 0
				if exit, ok := errors.AsType[*exec.ExitError](err); ok {
					got, err = exit.ExitCode(), nil
				}
				if err != nil || strconv.Itoa(got) != args[0] {
					ts.Fatalf("status %d, %v; want %s", got, err, args[0])
				}
			},
		},
	})
}

func TestOutputsOfAPlainUser(t *testing.T) {
	testkit.NeedRoot(t)
	dir := testkit.TempDir(t)
	input := broodtest.WriteReport(t, reporttest.Clean(), dir+"/in.json")
	own := dir + "/own.html"
	if err := errors.Join(os.WriteFile(own, []byte("old"), 0o644), os.Chown(own, testkit.PlainUser, -1)); err != nil {
		t.Fatal(err)
	}
	run := func(path string) (string, error) {
		cmd := testkit.Command(t, testkit.Brood(t), "report", input, "--html", path)
		out, err := testkit.AsUser(cmd, testkit.PlainUser).CombinedOutput()
		return string(out), err
	}
	if out, err := run(dir + "/new.html"); err == nil || !strings.Contains(out, "permission denied; choose a path") {
		t.Errorf("a new file in root's directory: %v, %s", err, out)
	}
	out, err := run(own)
	if page, _ := os.ReadFile(own); err != nil || !strings.HasPrefix(string(page), "<!doctype html>") {
		t.Errorf("the user's file in root's directory: %v, %s", err, out)
	}
}
