package event

// Mark is what a process says of itself and its descendants. Under BPF, `brood mark`
// has a way of its own to say it: an [Exec].
type Mark struct {
	At      Time
	Process ID
	// ForCreator says that the process is `brood mark`, and speaks for its caller.
	ForCreator bool
	Verb       Verb
	// Text is valid only during the Sink's call.
	Text []byte
}

// Verb is the first byte of a mark's message, as the adapters write it.
type Verb byte

// The verbs.
const (
	// Begin opens a mark, and the text is its name. The next four also say what it is for.
	Begin        Verb = '+'
	BeginTest    Verb = 't'
	BeginFile    Verb = 'f'
	BeginLoad    Verb = 'l'
	BeginFixture Verb = 'x'
	// End closes the sender's mark. Discard does too, and leaves the span out of the mark.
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

// Begins reports whether the verb opens a mark, and of which kind.
func (v Verb) Begins() (kind MarkKind, ok bool) {
	kind, ok = markKinds[v]
	return kind, ok
}
