// Package annotations renders what went wrong as GitHub's workflow commands,
// which a runner turns into notes on the run and on its pull request.
package annotations

import (
	"fmt"
	"io"
	"strings"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/diff"
	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/internal/view/digest"
)

// maxWarnings is how many warnings of a step GitHub shows.
const maxWarnings = 10

const wideRange = "brood: the peak is uncertain"

// Write gives an error for what a job is stuck on or has failed of, for a job that brood ended, and for each gate that
// fails the build. It gives a warning for refused resources, for tests that failed while starved and for each death,
// and a notice if the range of the peak is wide.
func Write(w io.Writer, r *report.Report) error {
	var out strings.Builder
	maxDeaths := maxWarnings - 1 // One warning counts the rest.
	for _, e := range digest.Explain(r) {
		level := "error"
		if e.Remark {
			level = "warning"
			maxDeaths--
		}
		annotate(&out, level, "brood: "+strings.ToLower(e.Label), e.Words())
	}
	if r.Job.EndedByGuard() {
		annotate(&out, "error", "brood ended the job", digest.WhyStopped(r.Job.Stopped))
	}
	annotateGates(&out, r.Gates)
	if harm := digest.Harm(r); harm != "" {
		annotate(&out, "warning", "brood: starved of CPU", harm)
		maxDeaths--
	}
	maxDeaths = max(maxDeaths, 1)
	deaths, more := digest.New(r, maxDeaths).Deaths.First(maxDeaths)
	for _, e := range deaths {
		annotate(&out, "warning", "brood: a process died", strings.TrimSuffix(e.What+", "+e.Detail, ", "))
	}
	if more > 0 {
		rest := text.Count(more, "more death", "more deaths")
		annotate(&out, "warning", "brood: more processes died", "The report has "+rest)
	}
	if caveat := digest.Caveat(r); caveat != "" {
		annotate(&out, "notice", wideRange, caveat)
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// WriteDiff gives an error for each gate and each missing or damaged report that fails the build, and a notice for
// each wide range.
func WriteDiff(w io.Writer, d *diff.Diff) error {
	var out strings.Builder
	annotateGates(&out, d.Gates)
	if d.FailsForLack() {
		annotate(&out, "error", "brood: a report is missing", d.Lack())
	}
	for _, why := range d.Damaged {
		annotate(&out, "error", "brood: a report is damaged", why)
	}
	for _, caveat := range d.Caveats() {
		annotate(&out, "notice", wideRange, caveat)
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func annotateGates(out *strings.Builder, gates []report.Gate) {
	for _, gate := range gates {
		if gate.FailsBuild {
			annotate(out, "error", "brood: "+digest.GateTrouble(gate), "--"+gate.Name+": "+gate.Message)
		}
	}
}

// annotate writes one command. The title must hold no comma and no text from a report.
// The runner reads %0A in a message as a new line, so a name's own percent signs are escaped.
func annotate(out *strings.Builder, level, title, message string) {
	message = strings.ReplaceAll(text.Safe(message), "%", "%25")
	fmt.Fprintf(out, "::%s title=%s::%s\n", level, strings.ReplaceAll(title, ":", "%3A"), message)
}
