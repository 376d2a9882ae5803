// Package page renders a report as one HTML file that works offline.
package page

import (
	"errors"
	"io"

	"github.com/brood/brood/internal/report"
)

// Write renders a report.
func Write(io.Writer, *report.Report) error {
	return errors.New("the HTML page is not built yet")
}
