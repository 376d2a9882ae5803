package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/brood/brood/internal/adapter"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit/chromium"
	"github.com/brood/brood/internal/testkit/suite"
)

// A project is a directory with a suite and its adapter, and the command that runs the suite there.
type project struct {
	dir     string
	command []string
}

func (e *env) newProject(plan suite.Plan) (p project, err error) {
	if p.dir, err = os.MkdirTemp(e.scratch, plan.Harness); err != nil {
		return p, err
	}
	modules, err := filepath.Abs(nodeModules)
	if err != nil {
		return p, err
	}
	if p.command, err = plan.Write(p.dir, suite.Tools{NodeModules: modules, Python: suite.Python}); err != nil {
		return p, err
	}
	return p, e.execute(slices.Concat([]string{"env", "-C", p.dir}, e.brood("init", plan.Harness))...)
}

// runProject runs the suite under brood, which the command line in prefix starts, if there is one.
func (e *env) runProject(p project, source string, prefix ...string) (*report.Report, error) {
	return e.reportOf(slices.Concat([]string{"env", "-C", p.dir}, prefix, e.broodWithReport(source), p.command))
}

// runSuite runs a plan under brood, in a directory of its own.
func (e *env) runSuite(plan suite.Plan) (*report.Report, error) {
	p, err := e.newProject(plan)
	if err != nil {
		return nil, err
	}
	return e.runProject(p, "bpf")
}

// planWithBrowser returns a plan in which Playwright's tests take their memory in a browser.
func planWithBrowser(harness string, workers int, files []suite.File) (plan suite.Plan, err error) {
	plan = suite.Plan{Harness: harness, Workers: workers, Files: files}
	if harness == "playwright" {
		plan.Browser, err = chromium.HeadlessShell.Find()
	}
	return plan, err
}

func adapterCosts(e *env) (figures []figure, err error) {
	const tests = 1000
	for _, a := range adapter.All {
		var without, with time.Duration
		timeSuite := func(cpu *time.Duration, withAdapter bool) func() error {
			return func() error {
				files := suite.Uniform(10, tests/10, suite.Test{})
				r, err := e.runSuite(suite.Plan{Harness: a.Harness, Workers: 1, Files: files, WithoutAdapter: !withAdapter})
				if err != nil {
					return err
				}
				if withAdapter && len(r.Marks) < tests {
					return fmt.Errorf("%s set %d marks", a.Harness, len(r.Marks))
				}
				*cpu = r.Totals.CPU.Duration()
				return nil
			}
		}
		if err := e.runRotated(timeSuite(&without, false), timeSuite(&with, true)); err != nil {
			return nil, err
		}
		figures = append(figures, millis(a.Harness+": CPU that the adapter adds to a test", (with-without)/tests).atMost(2))
	}
	const calls = 200
	script := fmt.Sprintf(`for i in $(seq %d); do "$0" mark "$i"; done`, calls)
	_, took, err := e.timed(e.brood("run", "--source", "bpf", "--", "sh", "-c", script, e.binary)...)
	return append(figures, millis("one call of `brood mark`", took/calls)), err
}
