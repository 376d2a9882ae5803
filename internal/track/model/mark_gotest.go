package model

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"github.com/brood/brood/internal/track/event"
)

// The tests of one Go binary nest, and can run side by side. A test is measured for as long as only its ancestors and
// its descendants run with it. For that, the process has one scope for each depth. As soon as any other test runs,
// their CPU time and memory cannot be told apart, and the spans of both have only their times and their outcomes.

// goTests is the tests that a Go test binary has begun and not ended.
type goTests struct {
	byName  map[string]*goTest
	running int
	// measured has the tests that are being measured, from the outermost. Each uses the scope at the same index.
	measured []*goTest
	scopes   []*scope
}

type goTest struct {
	mark   string
	parent *goTest
	// span is nil while the test is not running. ended has its earlier ones.
	span  *span
	ended []*span
	// isMeasured says that span is a scope's.
	isMeasured, hasFailedSubtest bool
}

const (
	// briefSetUp is the most that a test can do before t.Parallel with no span for it. It is `go test`'s resolution.
	briefSetUp = event.Time(10 * time.Millisecond)
	// maxOpenGoTests bounds what lost messages can leave behind.
	maxOpenGoTests = MaxMarks
)

const parallelWarning = "Go's parallel tests share a process, so they have only a duration and an outcome; " +
	"-parallel=1 gives each its CPU time and memory"

// recordGoTest takes the text of an [event.GoTest] message. A test binary that another has started as its helper sends
// those too, and is ignored.
func (m *Model) recordGoTest(p *process, text []byte) {
	t := p.asTestProcess()
	if t == nil || t.goTests == nil {
		return
	}
	action, name, _ := bytes.Cut(text, []byte(" "))
	switch test := t.goTests.byName[string(name)]; {
	case event.GoAction(action) == event.GoTimeout:
		for _, test := range t.goTests.innermostFirst() {
			if test.span != nil {
				m.endGoTest(t, test, event.Failed)
			}
		}
	case event.GoAction(action) == event.GoRun && test == nil:
		m.beginGoTest(t, string(name))
	case test == nil:
	case event.GoAction(action) == event.GoRun:
		m.runGoTest(t, test)
	case event.GoAction(action) == event.GoPause && test.span != nil && m.now-test.span.started < briefSetUp:
		m.stopGoTest(t, test, false)
	case event.GoAction(action) == event.GoPause, event.GoAction(action) == event.GoWait:
		m.stopGoTest(t, test, true)
	default:
		m.endGoTest(t, test, event.ParseOutcome(action))
		delete(t.goTests.byName, string(name))
	}
}

func (m *Model) beginGoTest(t *testProcess, name string) {
	tests, p := t.goTests, t.scope.caller
	if tests.byName == nil {
		tests.byName = map[string]*goTest{}
		t.encloseTests()
	}
	if len(tests.byName) == maxOpenGoTests {
		return
	}
	test := &goTest{mark: p.cutMarkName([]byte(t.name + " > " + name))}
	// A subtest's own name can hold slashes too.
	for end := len(name); end > 0 && test.parent == nil; {
		end = max(strings.LastIndexByte(name[:end], '/'), 0)
		test.parent = tests.byName[name[:end]]
	}
	tests.byName[name] = test
	m.runGoTest(t, test)
	p.countIfRetry(t.origin, test.mark)
}

// runGoTest opens a span.
func (m *Model) runGoTest(t *testProcess, test *goTest) {
	if test.span != nil {
		return
	}
	tests, p := t.goTests, t.scope.caller
	others := tests.running
	for ancestor := test.parent; ancestor != nil; ancestor = ancestor.parent {
		if ancestor.span != nil {
			others--
		}
	}
	tests.running++
	if others > 0 {
		for len(tests.measured) > 0 && !test.descendsFrom(tests.measured[len(tests.measured)-1]) {
			m.stopMeasuring(t)
		}
		test.span = p.newUnmeasuredSpan(test.mark, m.now)
		p.noteInJobs(parallelWarning, adapterWarnings)
		return
	}
	depth := len(tests.measured)
	if depth == len(tests.scopes) {
		tests.scopes = append(tests.scopes, m.addScope(p, nil, scopeRole{testProcess: t}))
	}
	tests.scopes[depth].openSpan(test.mark, event.TestMark, m.now)
	test.span, test.isMeasured = tests.scopes[depth].span, true
	tests.measured = append(tests.measured, test)
}

func (test *goTest) descendsFrom(ancestor *goTest) bool {
	return test.parent != nil && (test.parent == ancestor || test.parent.descendsFrom(ancestor))
}

// stopMeasuring drops the figures of the innermost measured test, which goes on running.
func (m *Model) stopMeasuring(t *testProcess) {
	test, s := t.goTests.popMeasured()
	s.discardSpan(m.now)
	test.span = t.scope.caller.newUnmeasuredSpan(test.mark, test.span.started)
}

func (tests *goTests) popMeasured() (*goTest, *scope) {
	depth := len(tests.measured) - 1
	test := tests.measured[depth]
	tests.measured, test.isMeasured = tests.measured[:depth], false
	return test, tests.scopes[depth]
}

// stopGoTest ends the test's span if it has one, and lists it or drops it.
func (m *Model) stopGoTest(t *testProcess, test *goTest, isListed bool) {
	if test.span == nil {
		return
	}
	tests := t.goTests
	// A subtest can still run if a goroutine has begun it, or if its end was lost.
	for test.isMeasured && tests.measured[len(tests.measured)-1] != test {
		m.stopMeasuring(t)
	}
	if test.isMeasured {
		_, s := tests.popMeasured()
		if isListed {
			s.closeSpan(m.now)
		} else {
			s.discardSpan(m.now)
		}
		s.try = s.try[:0]
	} else if isListed {
		test.span.recordUnmeasured(t.scope.caller.id, m.now)
	}
	if isListed {
		test.ended = append(test.ended, test.span)
	}
	test.span = nil
	tests.running--
}

func (m *Model) endGoTest(t *testProcess, test *goTest, outcome event.Outcome) {
	m.stopGoTest(t, test, true)
	if len(test.ended) == 0 {
		return
	}
	for _, part := range test.ended {
		part.setOutcome(outcome)
	}
	test.ended[0].countTry(outcome)
	test.ended = nil
	if outcome == event.Failed {
		t.scope.caller.expectRetry(t.origin, test.mark)
		if test.parent != nil {
			test.parent.hasFailedSubtest = true
		}
	}
}

// endGoTestsAtExit takes the outcome of the process. Of several tests that were running, none is known to be the cause.
func (m *Model) endGoTestsAtExit(t *testProcess, ofProcess event.Outcome) {
	if t.goTests == nil {
		return
	}
	// A poll can see an exit before the last messages. Status 1 is also that of a binary that has run all its tests.
	if exit := t.scope.caller.exit; !exit.Traced && exit.Status.ExitStatus() == 1 {
		ofProcess = ""
	}
	for _, test := range t.goTests.innermostFirst() {
		var outcome event.Outcome
		if test.hasFailedSubtest || test.isMeasured && ofProcess == event.Failed {
			outcome = event.Failed
		}
		m.endGoTest(t, test, outcome)
	}
	t.goTests.byName = nil
}

func (tests *goTests) innermostFirst() []*goTest {
	var all []*goTest
	for _, test := range tests.byName {
		all = append(all, test)
	}
	// A subtest's name begins with its parent's.
	slices.SortFunc(all, func(a, b *goTest) int { return strings.Compare(b.mark, a.mark) })
	return all
}
