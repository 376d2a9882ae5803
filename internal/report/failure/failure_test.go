package failure_test

import (
	"slices"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/failure"
)

type cases map[string]struct {
	job  *job
	want string
}

func (all cases) check(t *testing.T) {
	t.Helper()
	for name, c := range all {
		if got := c.job.origin(); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

// build is a parallel build whose linker fails while a compiler still runs.
func build() *job {
	return newJob("npm", 3020, 2).run("npm", "sh", 1, 3010, 2).run("sh", "make", 2, 3005, 2).
		run("make", "gcc#slow", 3, 3000, 0).run("make", "gcc", 4, 52, 1).run("gcc", "cc1", 5, 20, 0).
		run("gcc", "collect2", 21, 51, 1).run("collect2", "ld", 22, 50, 1)
}

func changed(j *job, change func(*report.Report)) *job {
	change(&j.Report)
	return j
}

func TestOnlyAJobThatFailedByItselfHasAFailure(t *testing.T) {
	cases{
		"passed":     {newJob("sh", 9, 0).run("sh", "a", 1, 8, segv), "none"},
		"stopped":    {changed(build(), func(r *report.Report) { r.Job.Stopped = &report.Stopped{} }), "none"},
		"open":       {changed(build(), func(r *report.Report) { r.Job.Open = true }), "none"},
		"no status":  {changed(build(), func(r *report.Report) { r.Job.Status = nil }), "none"},
		"no command": {changed(build(), func(r *report.Report) { r.Job.Root = "" }), "none"},
	}.check(t)
}

func TestDriversPassAFailureOn(t *testing.T) {
	cases{
		"make -j":     {build().refused("ld", 40, 49), "ld, limit 0"},
		"lost events": {changed(build(), func(r *report.Report) { r.Evidence.Complete = false }), "npm after ld"},
		"folded":      {changed(build(), func(r *report.Report) { r.Folded = []report.Folded{{}} }), "npm after ld"},
		"the first of two": {
			newJob("make", 30, 2).run("make", "gcc#1", 1, 29, 1).run("make", "gcc#2", 2, 9, 1), "make after gcc#2",
		},
		"an ignored error": {newJob("make", 30, 2).run("make", "a", 1, 2, segv).run("make", "gcc", 3, 29, 1), "gcc"},
		"make -k":          {newJob("make", 30, 2).run("make", "gcc", 1, 9, 1).run("make", "b", 10, 29, 0), "make after gcc"},
		"a last probe":     {newJob("make", 30, 2).run("make", "git", 1, 29, 128), "make after git"},
		"a probe's shell":  {newJob("make", 30, 2).run("make", "sh", 1, 29, 1).run("sh", "which", 2, 28, 1), "make"},
		"a stopped sibling": {
			newJob("ninja", 30, 1).run("ninja", "a", 1, 8, pipe).run("ninja", "b", 2, 9, 1).run("ninja", "c", 3, 20, term), "b",
		},
		"timeout": {newJob("timeout", 30, 124).run("timeout", "a", 1, 29, term).with(sentBy(1)), "a"},
		"timeout kills its group": {
			newJob("timeout", 30, kill).with(sentBy(1)).run("timeout", "a", 1, 31, kill).with(sentBy(1)), "a",
		},
		"go keeps going": {
			newJob("go", 30, 1).run("go", "gcc", 1, 2, 1).run("go", "a.test", 3, 9, 2).run("go", "b.test", 10, 29, 0), "a.test",
		},
		"a raised signal":   {newJob("npm", 30, segv).run("npm", "a", 1, 29, segv), "a"},
		"killed with all":   {newJob("npm", 30, kill).with(sentBy(99)).run("npm", "a", 1, 29, kill), "npm"},
		"npm goes on":       {newJob("npm", 30, 1).run("npm", "a", 1, 9, 1).run("npm", "b", 10, 20, 0), "npm"},
		"npm fails later":   {newJob("npm", 9000, 1).run("npm", "a", 1, 9, 1), "npm"},
		"its own refusal":   {newJob("make", 30, 2).run("make", "a", 1, 29, 1).refused("make", 5, 5), "make, limit 0"},
		"a child lives on":  {newJob("make", 30, 2).run("make", "gcc", 1, 31, 1), "make"},
		"an unobserved end": {build().with(func(p *report.Process) { p.Exit = &report.Exit{} }), "collect2"},
	}.check(t)
}

func TestAShellPassesOnAStatus(t *testing.T) {
	cases{
		"set -e":         {newJob("sh", 10, 139).run("sh", "a", 1, 9, segv), "a"},
		"a common code":  {newJob("sh", 10, 1).run("sh", "a", 1, 9, 1), "sh after a"},
		"another status": {newJob("sh", 10, 1).run("sh", "a", 1, 9, segv), "sh"},
		"a query":        {newJob("sh", 10, 1).run("sh", "grep", 1, 9, 1), "sh"},
		"configure":      {newJob("sh", 20, 1).run("sh", "gcc", 1, 9, 1).run("sh", "sed", 10, 19, 0), "sh"},
		"a trap":         {newJob("sh", 20, 3).run("sh", "a", 1, 9, 3).run("sh", "rm", 10, 19, 0), "a"},
		"a trap fails":   {newJob("sh", 20, 1).run("sh", "a", 1, 9, 1).run("sh", "rm", 10, 19, 1), "sh after a"},
		"a trap kills all": {
			newJob("sh", 20, term).with(sentBy(1)).run("sh", "db", 1, 21, term).with(sentBy(1)).run("sh", "a", 2, 9, 1),
			"sh after a",
		},
		"a trap kills": {
			newJob("sh", 20, 143).run("sh", "db", 1, 19, term).with(sentBy(1)).run("sh", "a", 2, 9, segv), "sh after a",
		},
		"a kept status":  {newJob("sh", 20, 3).run("sh", "a", 1, 9, 3).run("sh", "tar", 10, 19, 0), "sh after a"},
		"overcome":       {newJob("sh", 20, 3).run("sh", "a", 1, 9, 3).run("sh", "b", 10, 19, 1), "sh"},
		"the later one":  {newJob("sh", 20, 3).run("sh", "a", 1, 9, 3).run("sh", "b", 10, 19, 3), "b"},
		"a pipeline":     {newJob("sh", 20, 3).run("sh", "a", 1, 19, 3).run("sh", "b", 2, 9, 3), "b"},
		"head":           {newJob("sh", 20, 1).run("sh", "yes", 1, 19, pipe).run("sh", "head", 2, 9, 0), "sh"},
		"head, pipefail": {newJob("sh", 20, 141).run("sh", "yes", 1, 19, pipe).run("sh", "head", 2, 9, 0), "yes"},
		"kill 0":         {newJob("sh", 10, term).with(sentBy(1)).run("sh", "a", 1, 9, term).with(sentBy(1)), "sh"},
		"a step":         {newJob("sh", 10, 3).run("sh", "a", 1, 9, 3).with(startedIn("build")), "a in build"},
	}.check(t)
}

func TestLittleIsKnownOfOtherPrograms(t *testing.T) {
	cases{
		"a wrapper":          {newJob("x", 10, 7).run("x", "a", 1, 9, 7), "a"},
		"a negative code":    {newJob("x", 10, 247).run("x", "a", 1, 9, kill), "a"},
		"a checked child":    {newJob("x", 10, 1).run("x", "a", 1, 9, segv), "x after a"},
		"a child long ago":   {newJob("x", 900, 1).run("x", "a", 1, 9, segv), "x"},
		"a starved parent":   {newJob("x", 900, 7).with(starved).run("x", "a", 1, 9, 7), "a"},
		"a child's own code": {newJob("x", 10, 1).run("x", "a", 1, 9, 2), "x"},
		"a killed server":    {newJob("x", 10, 1).run("x", "a", 1, 9, kill).with(sentBy(1)), "x"},
		"its own crash":      {newJob("x", 10, segv).run("x", "a", 1, 9, segv), "x"},
	}.check(t)
}

func starved(p *report.Process) { p.Starved = new(report.Millis(800)) }

func TestARefusalCountsOnlyIfTheProcessThenGaveUp(t *testing.T) {
	cases{
		"at once":       {newJob("x", 900, 1).refused("x", 1, 899), "x, limit 0"},
		"the last":      {newJob("x", 900, 1).refused("x", 1, 899).refused("x", 2, 800), "x, limit 0"},
		"long before":   {newJob("x", 900, 1).refused("x", 1, 9), "x"},
		"a later child": {newJob("x", 20, 1).refused("x", 1, 9).run("x", "a", 10, 11, 0), "x"},
		"a later test":  {newJob("x", 20, 1).refused("x", 1, 9).try("x", "t", 10, 11, "passed"), "x"},
		"then killed":   {newJob("x", 20, kill).died("x", report.OOM).refused("x", 1, 19), "x"},
	}.check(t)

	j := newJob("sh", 90, 0).run("sh", "a", 1, 9, 1).refused("a", 8, 8).run("sh", "b", 10, 19, 0).refused("b", 18, 18).
		try("sh", "t", 20, 30, "passed").run("sh", "c", 21, 29, 1).with(startedIn("t")).refused("c", 28, 28)
	if got, want := failure.FatalRefusals(&j.Report), []bool{true, false, false}; !slices.Equal(got, want) {
		t.Errorf("the fatal refusals are %v, want %v", got, want)
	}
}

// suite has a worker that exits 0, and whose test "b" fails from 2 s to 3 s.
func suite() *job {
	return newJob("sh", 5001, 1).run("sh", "jest", 1, 5000, 1).run("jest", "worker", 2, 4900, 0).
		try("worker", "a", 10, 2000, "passed").try("worker", "b", 2000, 3000, "failed").
		try("worker", "c", 3000, 4000, "failed")
}

func TestAHarnessFailsWithItsFirstTest(t *testing.T) {
	const plain = "worker (outlived) in b"
	browser := func() *job { return suite().run("worker", "chrome", 5, 4800, 0) }
	cases{
		"an assertion":      {suite(), plain},
		"a retry passes":    {suite().try("worker", "b", 4000, 4100, "passed"), "worker (outlived) in c"},
		"a retry fails":     {suite().run("worker", "x", 2500, 2600, segv).try("worker", "b", 4000, 4100, "failed"), plain},
		"an expected crash": {suite().run("worker", "x", 20, 30, segv), plain},
		"a child's code":    {suite().run("worker", "x", 2990, 2999, 1), plain},
		"a child's crash":   {suite().run("worker", "x", 2990, 2999, segv), plain + " after x"},
		"a child's limit": {
			suite().run("worker", "x", 2990, 2999, 1).refused("x", 2998, 2998), plain + " after x, limit 0",
		},
		"an OOM kill":       {suite().run("worker", "db", 5, 2500, kill).died("db", report.OOM), "db in b"},
		"a renderer":        {browser().run("chrome", "r", 9, 2500, segv).with(inBrowser("renderer")), "r in b"},
		"an early renderer": {browser().run("chrome", "r", 9, 2100, segv).with(inBrowser("renderer")), plain + " after r"},
		"the GPU process":   {browser().run("chrome", "gpu", 9, 2500, segv).with(inBrowser("gpu")), plain},
		"a refusal":         {suite().refused("worker", 2999, 3999), plain + ", limit 0"},
		"an early refusal":  {suite().refused("worker", 2001, 2002), plain},
		"lasting refusals": {
			newJob("x", 9000, 1).try("x", "a", 1, 8000, "failed").refused("x", 10, 7000), "x (outlived) in a, limit 0",
		},
		"refusals around":   {suite().refused("worker", 1999, 3001), plain},
		"a suite in a test": {suite().run("worker", "inner", 20, 30, 1).try("inner", "i", 21, 29, "failed"), plain},
		"a dead worker": {
			newJob("jest", 50, 1).run("jest", "worker", 1, 20, segv).try("worker", "a", 2, 20, "failed"), "worker in a",
		},
		"a dead worker's retry passes": {
			newJob("jest", 50, 1).run("jest", "w#1", 1, 20, segv).try("w#1", "a", 2, 20, "failed").
				run("jest", "w#2", 3, 40, 0).try("w#2", "a", 21, 30, "passed"),
			"jest",
		},
		"a subtest's panic": {
			newJob("a.test", 50, 2).died("a.test", report.Fault).try("a.test", "A", 1, 49, "failed").
				try("a.test", "A/b", 2, 49, "failed"),
			"a.test in A/b",
		},
		"an ignored suite": {
			newJob("x", 90, 3).run("x", "sh", 1, 50, 0).run("sh", "pytest", 2, 49, 1).try("pytest", "a", 3, 9, "failed").
				run("x", "lint", 51, 89, 3),
			"lint",
		},
		"a suite's kept status": {
			newJob("sh", 90, 1).run("sh", "pytest", 2, 49, 1).try("pytest", "a", 3, 9, "failed").run("sh", "tar", 50, 89, 0),
			"sh in a after pytest",
		},
		"a wrapper that goes on": {
			newJob("x", 2000, 1).run("x", "pytest", 2, 49, 1).try("pytest", "a", 3, 9, "failed"), "x in a after pytest",
		},
		"a wrapper that ends": {
			newJob("x", 50, 7).run("x", "pytest", 2, 49, 1).try("pytest", "a", 3, 9, "failed"), "pytest (outlived) in a",
		},
		"a wrapper's later failure": {
			newJob("x", 90, 3).run("x", "pytest", 2, 49, 1).try("pytest", "a", 3, 9, "failed").run("x", "lint", 51, 89, 3),
			"lint",
		},
	}.check(t)
}
