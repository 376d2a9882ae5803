package failure_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/failure"
	"github.com/brood/brood/internal/view/digest"
)

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// addRecovered adds children to a process from start on, and returns when they are done. They crash, are refused
// disk space and fail tests, and after each the parent runs another child that succeeds.
func addRecovered(random *rand.Rand, j *job, parent string, start report.Millis) report.Millis {
	for range random.IntN(4) {
		id := fmt.Sprint(pick(random, "gcc", "x", "sh", "make"), "#recovered", len(j.Processes))
		j.run(parent, id, start+1, start+5, pick(random, 1, 2, 3, segv, pipe, kill))
		if random.IntN(3) == 0 {
			j.refused(id, start+4, start+4)
		}
		if random.IntN(3) == 0 {
			j.try(id, id, start+2, start+3, "failed").try(id, id, start+3, start+4, "passed")
		}
		j.run(parent, "next"+id, start+6, start+9, 0)
		start += 10
	}
	return start
}

func TestAPlantedFailureIsFoundAmongRecoveredOnes(t *testing.T) {
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 0))
		status := pick(random, 1, 2, 3, 101)
		const end = 1000
		j := newJob("sh", end, status)
		parent := "sh"
		var start report.Millis
		for depth := range 1 + random.IntN(6) {
			start = addRecovered(random, j, parent, start) + 1
			id := fmt.Sprint(pick(random, "sh", "npm", "make", "gcc", "x"), "#", depth)
			j.run(parent, id, start, report.Millis(end-1-depth), status)
			parent = id
		}
		j.run(parent, "planted", start+1, end-10, status)
		if f := failure.Find(&j.Report); f.Last() != "planted" || f.Limit != nil || f.Mark != "" {
			t.Fatalf("seed %d: the failure is %s", seed, j.origin())
		}
	}
}

// damagedJob has any links, cycles too, and any mix of what is unknown.
func damagedJob(random *rand.Rand) *job {
	ids := []string{"sh", "make", "go", "a.test", "x", "npm", "missing"}
	id := func() string { return pick(random, ids...) }
	moment := func() report.Millis { return report.Millis(random.IntN(6)) }
	j := newJob(id(), 5, pick(random, 1, 3, segv))
	for range random.IntN(12) {
		j.run(id(), id(), moment(), moment(), pick(random, 0, 1, 3, segv, kill))
		j.with(pick(random, starved, starved, starved, sentBy(1), inBrowser("renderer"), startedIn("t"),
			func(p *report.Process) { p.Exit = nil }, func(p *report.Process) { p.Exit.At = nil },
			func(p *report.Process) { p.Exit = &report.Exit{} }, func(p *report.Process) { p.Program = nil }))
	}
	j.Processes[0].Parent = pick(random, nil, nil, new(id()))
	j.Processes[0].Exit = pick(random, j.Processes[0].Exit, j.Processes[0].Exit, nil)
	for range random.IntN(3) {
		j.try(id(), pick(random, "t", "u"), moment(), moment(), pick(random, "passed", "failed"))
		j.refused(id(), moment(), moment())
		j.died(id(), pick(random, report.OOM, report.OutOfMemory, report.Killed, report.Fault))
	}
	return j
}

func TestADamagedReportGetsBriefWordsAndStaysAsItWas(t *testing.T) {
	for seed := range uint64(20000) {
		j := damagedJob(rand.New(rand.NewPCG(seed, 0)))
		f := failure.Find(&j.Report)
		if !reflect.DeepEqual(j, damagedJob(rand.New(rand.NewPCG(seed, 0)))) {
			t.Fatalf("seed %d: the report has changed", seed)
		}
		j.Failure = f
		for i := range j.Processes {
			if j.Processes[i].Program == nil {
				j.Processes[i].Program = &report.Program{} // As reading a report does.
			}
		}
		for _, e := range append(digest.Failure(&j.Report), digest.Refusals(&j.Report)...) {
			if len(e.Lines) == 0 || len(e.Lines) > 4 || strings.Contains(e.Words(), "%!") {
				t.Fatalf("seed %d: the words are %q", seed, e.Lines)
			}
			if e.Label == "Cause" && f.After != "" {
				t.Fatalf("seed %d: an observation is given as a cause: %q", seed, e.Lines)
			}
		}
	}
}

func BenchmarkFind(b *testing.B) {
	for _, size := range []int{10_000, 100_000} {
		j := newJob("make", report.Millis(size+1), 2)
		for i := range size {
			j.run("make", fmt.Sprint("gcc#", i), report.Millis(i), report.Millis(i)+0.5, 1)
		}
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				failure.Find(&j.Report)
			}
		})
	}
}
