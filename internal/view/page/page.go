// Package page renders a report or a history as one HTML file that works offline.
//
// Figures and tables are plain HTML, and the timeline is plain SVG, so they also show where a CI server forbids
// scripts and styles. The scripts add a timeline that zooms, a table of all marks, and the process tree. They take
// those from data in the page, and only ever insert it as text.
package page

import (
	"bufio"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"html"
	"io"
	"strings"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/internal/view/digest"
)

// maxRows bounds a list. The tree has every process, and the table of marks has every mark.
const maxRows = 500

// writer has what the pages of a report and of a history share.
type writer struct{ *bufio.Writer }

type page struct {
	writer
	r      *report.Report
	d      *digest.Digest
	index  *report.Index
	memory *memoryChart
	cpu    *cpuChart
	marks  *markTable
	lanes  []lane
	// atPeak has the private memory that counted for a process at the job's peak, by its ID.
	atPeak map[string]uint64
}

// Write renders a report.
func Write(w io.Writer, r *report.Report) error {
	p := &page{
		writer: writer{bufio.NewWriter(w)}, r: r, d: digest.New(r, maxRows), index: r.Index(),
		memory: newMemoryChart(r), cpu: newCPUChart(r), marks: newMarkTable(r), lanes: layOutLanes(r.Marks),
		atPeak: map[string]uint64{},
	}
	for _, holder := range p.d.Holders.Fit(maxRows).Entries {
		p.atPeak[holder.Process] = *holder.Bytes
	}
	return p.frame(strings.TrimSpace(p.verdict()+" "+p.d.Headline), styleSheet(), script(), p.body, p.data)
}

// frame writes a whole document around its body, and the data for its script.
func (p writer) frame(title, style, script string, body func(), data func() error) error {
	policy := fmt.Sprintf("default-src 'none'; script-src '%s'; style-src '%s'; ", hash(script), hash(style)) +
		"img-src data:; base-uri 'none'; form-action 'none'"
	p.printf(`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="%s">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>brood: %s</title>
<link rel="icon" href="data:,">
<style>%s</style>
</head>
<body>
`, policy, escape(title), style)
	// Where styles are forbidden, this old element is the only way to choose a font.
	p.printf(`<font face="system-ui, sans-serif">`)
	body()
	p.printf("</font>")
	p.printf(`<script type="application/json" id="data">`)
	if err := data(); err != nil {
		return fmt.Errorf("encode the page's data: %w", err)
	}
	p.printf("</script>\n<script>%s</script>\n</body>\n</html>\n", script)
	return p.Flush()
}

// printf leaves errors to Flush.
func (p writer) printf(format string, args ...any) { _, _ = fmt.Fprintf(p, format, args...) }

func hash(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}

// escape makes untrusted words safe as HTML. Unprintable characters, which a browser
// would hide or obey, become visible escapes.
func escape(words string) string { return html.EscapeString(text.Safe(words)) }
