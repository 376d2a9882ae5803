package model

import (
	"fmt"
	"path"
	"strings"
	"syscall"
	"testing"

	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/track/event"
)

// newGoJob returns a job whose root starts test binaries. Those are named by their files.
func newGoJob(root string) (*fakeKernel, *Job, event.ID) {
	k := newFakeKernel()
	k.FindGoPackage = func(run program.GoTestRun) string { return strings.TrimSuffix(path.Base(run.Executable), ".test") }
	job, id := k.newJob(root)
	return k, job, id
}

const cartTest = "/b001/cart.test -test.paniconexit0"

func (k *fakeKernel) exitWith(p event.ID, code int) { k.die(p, syscall.Signal(code<<8)) }

// goTests sends messages such as "run A" in turn.
func (k *fakeKernel) goTests(p event.ID, messages string) {
	for message := range strings.SplitSeq(messages, ", ") {
		k.send(p, event.GoTest, message)
	}
}

// tries describes each mark by the outcomes of its spans. An unmeasured span has brackets, and each retry a plus.
func tries(s Snapshot) map[string]string {
	all := map[string]string{}
	for _, m := range s.Marks {
		var words []string
		for _, span := range m.Spans {
			word := string(span.Outcome)
			if word == "" {
				word = "?"
			}
			if span.IsUnmeasured {
				word = fmt.Sprintf("(%s)", word)
			}
			words = append(words, word)
		}
		retries, _ := m.Retries()
		all[m.Name] = strings.Join(words, " ") + strings.Repeat("+", retries)
	}
	return all
}

func TestATestProcessHasItsOwnMemoryAndEndsWithItsExit(t *testing.T) {
	k, job, root := newGoJob("/bin/go")
	k.resize(root, 500*mib)
	cart := k.spawn(root, cartTest)
	k.resize(cart, 100*mib)
	k.exit(k.spawn(cart, "/b001/cart.test -test.run=Helper"))
	k.spawn(cart, "/bin/sleep")
	k.exitWith(cart, 1)
	ended := k.clock
	s := k.close(job)
	expect(t, "the marks", tries(s), map[string]string{"cart": "failed"})
	m := s.Marks[0]
	expect(t, "growth and peak", [2]uint64{m.Grew, m.Peak.Private}, [2]uint64{100 * mib, 100 * mib})
	expect(t, "its times", [2]event.Time{m.Started, m.Ended}, [2]event.Time{cart.Start, ended})
	expect(t, "processes and leaks", [2]int{m.Processes, m.Leaked}, [2]int{2, 1})
}

func TestAMarkThatAGoTestSetsLiesInsideItsPackage(t *testing.T) {
	k, job, root := newGoJob("/bin/go")
	cart := k.spawn(root, cartTest)
	command := k.spawn(cart, "/bin/brood")
	k.exec(command, MarkProgram+" pays test")
	k.exit(command)
	k.mark(cart, "")
	k.exit(cart)
	s := k.close(job)
	expect(t, "the marks", tries(s), map[string]string{"cart": "passed", "pays": "?"})
	expect(t, "the package's kind", s.Marks[0].Kind, event.FileMark)
}

func TestAGoTestIsMeasuredWhileOnlyItsRelativesRun(t *testing.T) {
	for messages, want := range map[string]map[string]string{
		"run A, run A/b/c, failed A/b/c, failed A": {"A": "failed", "A/b/c": "failed"},
		// With -parallel=1.
		"run A, pause A, run B, pause B, run A, passed A, run B, skipped B": {"A": "passed", "B": "skipped"},
		"run A, pause A, run B, pause B, run A, run B, passed A, run B/c, passed B/c, passed B": {
			"A": "(passed)", "B": "(passed)", "B/c": "passed",
		},
		"run A, run A/x, pause A/x, run A/y, pause A/y, run A/x, run A/y, passed A/x, failed A/y, failed A": {
			"A": "failed", "A/x": "(passed)", "A/y": "(failed)",
		},
		"run A, pause A, run A, run A/x, pause A/x, wait A, run A/x, failed A/x, failed A": {"A": "failed", "A/x": "failed"},
		"run A, failed A, run A, passed A":                                                 {"A": "failed passed"},
		// The rest end with the process.
		"run A, run A/x":                          {"A": "failed", "A/x": "failed"},
		"run A, run B, run B/x, failed B/x":       {"A": "(?)", "B": "(failed)", "B/x": "(failed)"},
		"run C, pause C, run A, run B, timeout ":  {"A": "(failed)", "B": "(failed)"},
		"passed A, pause B, wait C, nonsense, ? ": {},
	} {
		k, job, root := newGoJob("/bin/go")
		cart := k.spawn(root, cartTest)
		k.goTests(cart, messages)
		k.exitWith(cart, 2)
		all := map[string]string{"cart": "failed"}
		for name, spans := range want {
			all["cart > "+name] = spans
		}
		expect(t, messages, tries(k.close(job)), all)
	}
}

func TestEachOfNestedGoTestsHasItsGrowth(t *testing.T) {
	k, job, root := newGoJob("/bin/go")
	cart := k.spawn(root, cartTest)
	k.resize(cart, 10*mib)
	k.goTests(cart, "run A")
	k.resize(cart, 30*mib)
	k.goTests(cart, "run A/x")
	k.resize(cart, 70*mib)
	k.goTests(cart, "passed A/x, passed A")
	k.exit(cart)
	var grew []uint64
	for _, m := range k.close(job).Marks {
		grew = append(grew, m.Grew/mib)
	}
	expect(t, "what the package, the test and the subtest grew", grew, []uint64{70, 60, 40})
}

func TestRunningGoTestsAreInASnapshot(t *testing.T) {
	k, job, root := newGoJob("/bin/go")
	k.markLimits.brief = 1
	k.goTests(k.spawn(root, cartTest), "run A, run B")
	want := map[string]string{"cart": "?", "cart > A": "(?)", "cart > B": "(?)"}
	expect(t, "a brief snapshot", tries(job.Brief(k.tick())), want)
	expect(t, "the last one", tries(k.close(job)), want)
}

func TestOnlyGotestsumRetriesAGoTest(t *testing.T) {
	for harness, want := range map[string]string{"/bin/sh": "failed passed", "/bin/gotestsum": "failed passed+"} {
		k, job, root := newGoJob(harness)
		for code, outcome := range []string{"failed", "passed"} {
			cart := k.spawn(k.spawn(root, "/bin/go"), cartTest)
			k.goTests(cart, "run A, "+outcome+" A")
			k.exitWith(cart, 1-code)
		}
		expect(t, harness, tries(k.close(job)), map[string]string{"cart": want, "cart > A": want})
	}
}

func TestNextestRetriesOnlyTheSameTestInTheSameRun(t *testing.T) {
	k, job, root := newGoJob("/bin/sh")
	try := func(nextest event.ID, hash string, code int) {
		k.exitWith(k.spawn(nextest, "/deps/it-"+strings.Repeat(hash, 16)+" --exact pays --nocapture"), code)
	}
	first := k.spawn(root, "/bin/cargo-nextest")
	try(first, "a", 101)
	try(first, "b", 101) // This is another crate's.
	try(first, "a", 0)
	try(k.spawn(root, "/bin/cargo-nextest"), "b", 0)
	try(root, "b", 0)
	expect(t, "the marks", tries(k.close(job)), map[string]string{"it > pays": "failed failed passed passed+"})
}

func TestATestFailsWithItsWorkerUnlessThatWasStopped(t *testing.T) {
	for name, c := range map[string]struct {
		kill   *event.Kill
		signal syscall.Signal
		want   string
	}{
		"crashed":        {nil, syscall.SIGSEGV, "failed"},
		"killed":         {&event.Kill{Signal: syscall.SIGKILL, Sent: true}, syscall.SIGKILL, "failed"},
		"exited":         {nil, 0, "?"},
		"interrupted":    {nil, syscall.SIGINT, "?"},
		"asked to stop":  {&event.Kill{Sent: true, Signal: syscall.SIGTERM}, syscall.SIGTERM, "?"},
		"ended by brood": {&event.Kill{Signal: syscall.SIGKILL, Sent: true, FromBrood: true}, syscall.SIGKILL, "?"},
	} {
		k, job, root := newGoJob("/bin/node")
		worker := k.spawn(root, "/bin/node")
		k.send(worker, event.BeginTest, "pays")
		if c.kill != nil {
			c.kill.Process = worker
			k.Kill(*c.kill)
		}
		k.die(worker, c.signal)
		expect(t, name, tries(k.close(job)), map[string]string{"pays": c.want})
	}
}
