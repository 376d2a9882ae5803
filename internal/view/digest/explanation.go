package digest

import (
	"slices"
	"strings"

	"github.com/brood/brood/internal/report"
)

// Explanation is a finding that takes a few lines, such as a chain of waits.
type Explanation struct {
	// Label is one short word, such as "Stuck". It holds no text from the report.
	Label string
	// Lines is never empty. The first continues the label.
	Lines []string
	// Remark says that it is worth knowing, but need not be what went wrong.
	Remark bool
}

// Words joins the lines, for a view that has only one.
func (e Explanation) Words() string { return strings.Join(e.Lines, "; ") }

// Explain says what a job is stuck on or why it has failed, and which resources it was refused.
func Explain(r *report.Report) []Explanation { return slices.Concat(Stuck(r), Failure(r), Refusals(r)) }
