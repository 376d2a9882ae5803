package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit/suite"
	"github.com/brood/brood/internal/text"
)

// pacedTests has the tests for each harness. Each does a fixed amount of work, however long that takes.
var pacedTests = []struct{ harness, file string }{
	{"jest", "node.test.cjs"}, {"pytest", "pytest_test.py"}, {"playwright", "playwright.spec.js"},
}

// A load says how a suite was run.
type load struct {
	harness    string
	cpus, hogs int
}

func (l load) cpusText() string { return text.Count(l.cpus, "CPU", "CPUs") }
func (l load) hogsText() string { return text.Count(l.hogs, "hog", "hogs") }

// starvedUnder runs each suite on one CPU and on two, three times alone and then beside 1, 3 and 6 hogs. With -shrink
// it runs once alone, and beside 3 hogs.
func starvedUnder(source string) func(*env) ([]figure, error) {
	return func(e *env) ([]figure, error) {
		// The idle runs are spread out, so that a slow period of the machine cannot spoil them all.
		hogCounts := []int{0, 1, 0, 3, 6, 0}
		if e.shrink > 1 {
			hogCounts = []int{0, 3}
		}
		var all []testRun
		for _, tests := range pacedTests {
			p, err := e.newPacedProject(tests.harness, tests.file)
			if err != nil {
				return nil, err
			}
			for _, cpus := range []int{1, 2} {
				var runs []testRun
				for i, hogs := range hogCounts {
					more, err := e.runLoaded(p, source, load{tests.harness, cpus, hogs}, i)
					if err != nil {
						return nil, err
					}
					runs = append(runs, more...)
				}
				addIdleFigures(runs)
				if e.keep != "" {
					printRuns(os.Stderr, runs)
				}
				all = append(all, runs...)
			}
		}
		return starvedFigures(all), nil
	}
}

// newPacedProject lays out a suite of one file, and replaces that file with one from work/pace.
func (e *env) newPacedProject(harness, file string) (project, error) {
	plan, err := planWithBrowser(harness, 1, []suite.File{{Name: "pace"}})
	if err != nil {
		return project{}, err
	}
	p, err := e.newProject(plan)
	if err != nil {
		return p, err
	}
	tests, err := os.ReadFile(filepath.Join("bench/work/pace", file))
	if err != nil {
		return p, err
	}
	return p, os.WriteFile(filepath.Join(p.dir, plan.FileMark("pace")), tests, 0o644)
}

// runLoaded runs a suite once. brood shares the CPUs of the job and the hogs, as it does on a runner of that size.
func (e *env) runLoaded(p project, source string, l load, number int) (runs []testRun, err error) {
	pin, err := pinnedTo(l.cpus)
	if err != nil {
		return nil, err
	}
	var r *report.Report
	err = e.besideHogs(l.hogs, pin, func() (err error) { r, err = e.runProject(p, source, pin...); return })
	if err != nil {
		return nil, err
	}
	name := fmt.Sprintf("%s-%s-cpus%d-hogs%d-run%d.%d.json", source, l.harness, l.cpus, l.hogs, e.round, number)
	if err := e.keepReport(name); err != nil {
		return nil, err
	}
	for _, m := range r.Marks {
		if m.Kind != report.TestMark {
			continue
		}
		if m.Duration == nil || m.CPU == nil || m.Starved == nil || m.Pace == nil {
			return nil, fmt.Errorf("%s: %q lacks a duration, a CPU time, a starved time or a pace", name, m.Name)
		}
		runs = append(runs, testRun{load: l, Mark: m})
	}
	if len(runs) == 0 {
		return nil, fmt.Errorf("%s has no test", name)
	}
	return runs, nil
}

// keepReport copies the last report to the directory of -keep, if there is one.
func (e *env) keepReport(name string) error {
	if e.keep == "" {
		return nil
	}
	content, err := os.ReadFile(e.reportFile())
	if err := errors.Join(err, os.MkdirAll(e.keep, 0o755)); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(e.keep, name), content, 0o644)
}
