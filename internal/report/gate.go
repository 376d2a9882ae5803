package report

// Gate is one limit, held against the report.
type Gate struct {
	// Name is the gate's flag without dashes, such as "max-memory".
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`
	// Value and Limit are bytes or counts, as the gate has it.
	Value *uint64 `json:"value"`
	Limit uint64  `json:"limit"`
	// Message names the figure and the limit in a sentence.
	Message string `json:"message"`
	// Processes are those behind a failure, the worst first.
	Processes []string `json:"processes"`
}

// MarkUnproven takes the pass from a gate, and adds the reason to its message.
func (g *Gate) MarkUnproven(why string) {
	g.Verdict = Unproven
	g.Message += ", but " + why
}

// Verdict is a gate's result.
type Verdict string

// The verdicts. A limit that holds on incomplete evidence is Unproven.
const (
	Passed   Verdict = "passed"
	Failed   Verdict = "failed"
	Unproven Verdict = "unproven"
)
