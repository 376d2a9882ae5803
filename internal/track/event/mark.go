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
}

// Verb is the first byte of a mark's message, and says what to do.
type Verb byte

// These are the verbs. The adapters have the same bytes in their source.
const (
	// Begin opens a mark whose name is the text. The next four do the same, and also give its kind.
	Begin        Verb = '+'
	BeginTest    Verb = 't'
	BeginFile    Verb = 'f'
	BeginLoad    Verb = 'l'
	BeginFixture Verb = 'x'
	// End closes the sender's mark. Discard closes it too, but drops the time since it was opened from the report.
	End     Verb = '-'
	Discard Verb = '~'
	// Warn adds the text to the report's warnings.
	Warn Verb = '!'
)

// MarkKind says what a mark is for. It is empty if the sender did not say.
type MarkKind string

// StepMark is the kind of a mark that a script sets with `brood mark`.
const StepMark MarkKind = "step"

var markKinds = map[Verb]MarkKind{
	Begin: "", BeginTest: "test", BeginFile: "file", BeginLoad: "load", BeginFixture: "fixture",
}

// Begins reports whether the verb opens a mark, and returns the mark's kind.
func (v Verb) Begins() (kind MarkKind, ok bool) {
	kind, ok = markKinds[v]
	return kind, ok
}
