package doctor

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/brood/brood/internal/text"
)

var headlines = map[Source]string{
	Agent:  "brood run will use the agent here: tracking is exact.",
	BPF:    "brood run will use BPF here: tracking is exact.",
	Procfs: "brood run will poll /proc here (source procfs): it misses short-lived processes and peaks.",
	None:   "brood run has no source here: /proc is not usable.",
}

const withoutContainers = "It cannot count Docker's containers here: a job that uses Docker passes no gate on memory."

// WriteText writes which source will be used, and then a line for each check.
// A fix that several checks share is shown only at the first.
func (d Diagnosis) WriteText(w io.Writer) error {
	var verdictWidth, nameWidth int
	for _, c := range d.Checks {
		verdictWidth = max(verdictWidth, len(c.Verdict))
		nameWidth = max(nameWidth, len(c.Name))
	}
	var b strings.Builder
	fmt.Fprintln(&b, headlines[d.Source])
	missesContainers := func(c Check) bool { return c.Name == containersCheck && c.Verdict != OK }
	if d.Source != None && slices.ContainsFunc(d.Checks, missesContainers) {
		fmt.Fprintln(&b, withoutContainers)
	}
	fmt.Fprintln(&b)
	shown := map[string]bool{"": true}
	for _, c := range d.Checks {
		fmt.Fprintf(&b, "%-*s  %-*s  %s\n", verdictWidth, c.Verdict, nameWidth, c.Name, text.Safe(c.Detail))
		if !shown[c.Fix] {
			shown[c.Fix] = true
			fmt.Fprintf(&b, "%*s    fix: %s\n", verdictWidth, "", text.Safe(c.Fix))
		}
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// WriteJSON writes one JSON document.
func (d Diagnosis) WriteJSON(w io.Writer) error {
	encoder := text.NewJSONEncoder(w)
	encoder.SetEscapeHTML(false) // Fixes are shell commands, with & and > in them.
	encoder.SetIndent("", "  ")
	return encoder.Encode(d)
}
