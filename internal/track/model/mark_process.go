package model

import (
	"slices"

	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/track/event"
)

// A Go test binary and a process of cargo nextest are marks with no set-up. Each gets a scope with one span, from its
// exec to its exit, and its exit status is the outcome. Any mark that it sets itself lies inside that one.

// testProcess is a process that is a mark.
type testProcess struct {
	scope *scope
	// name is its mark's, and executable tells when it runs itself again.
	name, executable string
	origin           tryOrigin
	// goTests is nil unless it is a Go test binary.
	goTests *goTests
}

// scopeRole says who sets the marks of a scope.
type scopeRole struct {
	// testProcess is set in the scope of a process that is a mark, and in those of its Go tests.
	testProcess *testProcess
	// step is set in the scope of a runner's step.
	step *step
	// hasAdapter says that the caller sends its own messages, and so concludes each test that it finishes.
	hasAdapter bool
}

func (s *scope) isOfGoTests() bool { return s.testProcess != nil && s.testProcess.scope != s }

func (s *scope) isOfTestProcess() bool { return s.testProcess != nil }

// asTestProcess returns nil unless the live process is a mark.
func (p *process) asTestProcess() *testProcess {
	for s := range p.ownScopes {
		if s.testProcess != nil {
			return s.testProcess
		}
	}
	return nil
}

// markIfTestProcess is for a process that runs a new program, and has yet to enter its address space. The directory and
// the mount namespace may be zero.
func (m *Model) markIfTestProcess(p *process, invocation *program.Invocation, directory string, mounts uint64) {
	var t *testProcess
	if p.parent != nil && p.parent.program.IsNextest() {
		if binary, name, ok := invocation.NextestRun(); ok {
			t = &testProcess{name: name, origin: tryOrigin{p.parent.id, binary}}
		}
	} else if invocation.MayRunGoTests() && p.isInOpenJob() {
		t = m.newGoTestProcess(p, program.GoTestRun{Invocation: invocation, Directory: directory, MountNamespace: mounts})
	}
	if t == nil || !p.isInOpenJob() || p.asTestProcess() != nil {
		return
	}
	// Until now it may have had its creator's memory, which is no part of the test.
	m.leaveSpace(p)
	t.scope = m.addScope(p, nil, scopeRole{testProcess: t})
	t.name = p.cutMarkName([]byte(t.name))
	if t.goTests == nil || invocation.IsRunByGoTest() {
		// The harness has created the process for this alone, and times it from then.
		t.scope.openSpan(t.name, event.TestMark, p.id.Start)
		t.scope.span.cpu.account.Include(p.live.cpu.account.Time())
	} else {
		t.scope.openSpan(t.name, event.TestMark, p.live.programSince)
	}
	p.countIfRetry(t.origin, t.name)
}

// newGoTestProcess returns nil for another program, and for a test binary that a test of its package has started.
func (m *Model) newGoTestProcess(p *process, run program.GoTestRun) *testProcess {
	isWithin := func(matches func(*testProcess) bool) bool {
		return slices.ContainsFunc(p.live.scopes, func(s *scope) bool {
			return s.isOfTestProcess() && matches(s.testProcess)
		})
	}
	if m.FindGoPackage == nil || isWithin(func(t *testProcess) bool { return t.executable == run.Executable }) {
		return nil
	}
	run.Lineage = []event.ID{p.id}
	for ancestor := range p.ancestors() {
		if ancestor.live != nil {
			run.Lineage = append(run.Lineage, ancestor.id)
		}
	}
	name := m.FindGoPackage(run)
	if name == "" || isWithin(func(t *testProcess) bool { return t.name == name }) {
		return nil
	}
	t := &testProcess{name: name, executable: run.Executable, goTests: &goTests{}}
	for ancestor := range p.ancestors() {
		if ancestor.program.IsGotestsum() {
			t.origin.harness = ancestor.id
			break
		}
	}
	return t
}

// encloseTests is for a process that has begun a test of its own. Its package is then to those what a file is.
func (t *testProcess) encloseTests() {
	if t == nil || t.goTests == nil {
		return
	}
	for _, u := range t.scope.span.uses {
		u.mark.Kind = event.FileMark
	}
}

// closeIfTestProcess is for a process that has exited and left its address space. Its mark ends with it, whatever it
// has left running.
func (p *process) closeIfTestProcess(at event.Time) {
	if t := p.asTestProcess(); t != nil {
		t.scope.closeSpan(at)
	}
}
