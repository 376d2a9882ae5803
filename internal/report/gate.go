package report

// Gate is one limit, and the report's verdict under it.
type Gate struct {
	// Name is the gate's flag without dashes, such as "max-memory". Views show any name,
	// also that of a gate which this version does not have.
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`
	// Value and Limit are bytes or counts, depending on the gate.
	Value *uint64 `json:"value"`
	Limit uint64  `json:"limit"`
	// Message names the figure and the limit in a sentence.
	Message string `json:"message"`
	// Processes has the IDs of those that caused a failure, the worst first.
	Processes []string `json:"processes"`
}

// MarkUnproven sets the verdict to Unproven, and adds the reason to the message.
func (g *Gate) MarkUnproven(why string) {
	g.Verdict = Unproven
	g.Message += ", but " + why
}

// Verdict is a gate's result.
type Verdict string

// A limit is Unproven if it lies inside the range of its figure, or holds on incomplete evidence.
const (
	Passed   Verdict = "passed"
	Failed   Verdict = "failed"
	Unproven Verdict = "unproven"
)
