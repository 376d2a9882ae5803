package summary

import (
	"strings"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/view/digest"
)

// sparkline draws memory over the job. A cell shows its highest value.
func sparkline(r *report.Report, cells int) string {
	if len(r.Timeline) < 3 {
		return ""
	}
	span := max(r.Job.Duration, r.Timeline[len(r.Timeline)-1].At)
	if span <= 0 {
		return ""
	}
	heights := make([]uint64, cells)
	var held, highest uint64
	samples := r.Timeline
	withShared := digest.ChartsShared(r)
	for cell := range heights {
		heights[cell] = held
		end := span * report.Millis(cell+1) / report.Millis(cells)
		for ; len(samples) > 0 && samples[0].At <= end; samples = samples[1:] {
			held = samples[0].PrivateBytes
			if withShared {
				held += *samples[0].SharedBytes
			}
			heights[cell] = max(heights[cell], held)
		}
		highest = max(highest, heights[cell])
	}
	if highest == 0 {
		return ""
	}
	var line strings.Builder
	for _, height := range heights {
		line.WriteRune('▁' + rune(7*float64(height)/float64(highest)+0.5))
	}
	return line.String()
}

// bar draws part of whole, where whole takes all the cells.
func bar(part, whole uint64, cells int) string {
	halves := int(2*float64(cells)*float64(part)/float64(max(whole, part, 1)) + 0.5)
	return strings.Repeat("━", halves/2) + strings.Repeat("╸", halves%2)
}
