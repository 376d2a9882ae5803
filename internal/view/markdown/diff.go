package markdown

import (
	"io"
	"slices"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/diff"
	"github.com/brood/brood/internal/view/digest"
)

// WriteDiff renders a diff in at most room bytes.
func WriteDiff(w io.Writer, changes *diff.Diff, room int) error {
	return fit(w, room, escape(changes.Headline()), func(d *document, rows int) {
		d.gates(slices.Concat(digest.Blocking(changes.Gates),
			slices.DeleteFunc(slices.Clone(changes.Gates), func(g report.Gate) bool { return g.FailsBuild })))
		if lack := changes.Lack(); lack != "" {
			d.alert("CAUTION", "**Missing:** "+escape(lack)+".")
		}
		for _, why := range changes.Damaged[:min(len(changes.Damaged), rows)] {
			d.alert("CAUTION", "**Damaged:** "+escape(why))
		}
		d.more(len(changes.Damaged) - rows)
		for _, warning := range changes.Warnings {
			d.alert("WARNING", "Warning: "+escape(warning))
		}
		for _, caveat := range changes.Caveats() {
			d.block("**Memory:** %s.", escape(caveat))
		}
		if basis := changes.Basis(); basis != "" {
			d.block("%s, with their range in brackets.", basis)
		}
		for _, table := range changes.Tables(min(rows, 20)) {
			var cells [][]string
			for _, row := range table.Rows {
				if row.Range != "" {
					row.Old += " (" + row.Range + ")"
				}
				cells = append(cells, []string{escape(row.Name), row.Old, row.New, row.Delta, row.Percent})
			}
			d.table([]string{table.Title, "Old:", "New:", "Change:", "%:"}, cells)
			d.more(table.More)
		}
	})
}
