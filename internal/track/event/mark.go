package event

// Mark is a message that begins or ends a mark of a process and its descendants. Under BPF, the command `brood mark`
// does not cause this event: its message is the arguments of an [Exec].
type Mark struct {
	At      Time
	Process ID
	// ForCreator says that the process is `brood mark`, so that the mark belongs to its creator.
	ForCreator bool
	Verb       Verb
	// Text is valid only during the Sink's call.
	Text []byte
	// Private is the sender's private memory when it sent the message, or 0. Only a source that polls needs it.
	Private uint64
}

// Verb is the first byte of a mark's message, and says what to do.
type Verb byte

// These are the verbs. The adapters have the same bytes in their source.
const (
	// The first five open a mark of their kind, whose name is the text.
	BeginTest    Verb = 'T'
	BeginFile    Verb = 'F'
	BeginLoad    Verb = 'L'
	BeginFixture Verb = 'X'
	BeginStep    Verb = 'S'
	// End closes the sender's mark. Discard closes it too, but drops the time since it was opened from the report.
	End     Verb = '-'
	Discard Verb = '~'
	// Conclude says how the sender's latest test has ended. The text is an [Outcome].
	Conclude Verb = '='
	// Retry says that the harness is about to run a test again because of a failure. The text is the test's name.
	Retry Verb = 'R'
	// GoTest comes from a Go test binary. The text is a [GoAction] or an [Outcome], a space, and the name of a test.
	GoTest Verb = 'G'
	// Objects comes from a runtime that frees nothing until it collects garbage. The text is four sizes in bytes: of
	// its buffers, of the objects in its heap, of the young ones among those, and of that heap.
	Objects Verb = 'O'
	// Collected says that the sender's runtime has finished a full collection of its own accord. The text is two
	// numbers: how many of the sender's latest marks had not ended when it began, and the bytes that malloc keeps idle.
	Collected Verb = 'C'
	// Warn adds the text to the report's warnings.
	Warn Verb = '!'
)

// GoAction is what one of Go's tests does, other than end.
type GoAction string

const (
	// GoRun begins a test, or continues a parallel one.
	GoRun GoAction = "run"
	// GoPause is a call of t.Parallel, after which the test waits for its turn.
	GoPause GoAction = "pause"
	// GoWait says that a parallel test has returned, and ends when its parallel subtests have.
	GoWait GoAction = "wait"
	// GoTimeout has no name. The binary's time is up, which fails the tests that are running.
	GoTimeout GoAction = "timeout"
)

// MarkKind says what a mark is for. It is empty if the sender did not say.
type MarkKind string

// The kinds of marks.
const (
	TestMark    MarkKind = "test"
	FileMark    MarkKind = "file"
	LoadMark    MarkKind = "load"
	FixtureMark MarkKind = "fixture"
	StepMark    MarkKind = "step"
)

var markKinds = map[Verb]MarkKind{
	BeginTest: TestMark, BeginFile: FileMark, BeginLoad: LoadMark, BeginFixture: FixtureMark, BeginStep: StepMark,
}

// outdatedKinds has the verbs of the adapters that force collections. Those lower the job's memory, so every mark
// tells which kind of adapter has set it.
var outdatedKinds = map[Verb]MarkKind{'+': "", 't': TestMark, 'f': FileMark, 'l': LoadMark, 'x': FixtureMark}

// Begins reports whether the verb opens a mark, and returns the mark's kind.
func (v Verb) Begins() (kind MarkKind, ok bool) {
	if kind, ok = markKinds[v]; !ok {
		kind, ok = outdatedKinds[v]
	}
	return kind, ok
}

// IsOutdated reports whether only an adapter that forces collections sends the verb.
func (v Verb) IsOutdated() bool {
	_, ok := outdatedKinds[v]
	return ok
}

// Outcome is how a test has ended. It is empty if that is unknown.
type Outcome string

// The outcomes. A test that has failed as expected has passed.
const (
	Passed  Outcome = "passed"
	Failed  Outcome = "failed"
	Skipped Outcome = "skipped"
)

// ParseOutcome returns "" for any other text than an outcome.
func ParseOutcome(text []byte) Outcome {
	for _, outcome := range []Outcome{Passed, Failed, Skipped} {
		if string(outcome) == string(text) {
			return outcome
		}
	}
	return ""
}
