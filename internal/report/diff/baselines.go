package diff

import (
	"fmt"

	"github.com/brood/brood/internal/report"
)

const noBaseline = "no baseline is left to compare with"

// chooseBaselines keeps the old reports whose jobs ran to their end and succeeded, and warns of the others. Those may
// have missed their peak, and would then fail every later run.
func (d *Diff) chooseBaselines(olds []*report.Report) {
	for i, r := range olds {
		name := fmt.Sprint("old report ", i+1)
		if len(olds) == 1 {
			name = "the old report"
		}
		if why := r.Unfinished(); why != "" {
			d.Warnings = append(d.Warnings, name+" is left out, as its job "+why)
			continue
		}
		d.before = append(d.before, r)
		d.names = append(d.names, name)
	}
	d.names = append(d.names, "the new report")
	d.Baselines = len(d.before)
	if d.Baselines == 0 {
		d.Warnings = append(d.Warnings, noBaseline)
	}
}
