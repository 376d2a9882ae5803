package markdown

import (
	"io"

	"github.com/brood/brood/internal/report/diff"
)

// WriteDiff renders a diff in at most room bytes.
func WriteDiff(w io.Writer, changes *diff.Diff, room int) error {
	return fit(w, room, changes.Headline(), func(d *document, rows int) {
		for _, warning := range changes.Warnings {
			d.alert("WARNING", "Warning: "+escape(warning))
		}
		for _, caveat := range changes.Caveats() {
			d.block("**Memory:** %s.", escape(caveat))
		}
		d.gates(changes.Gates)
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
