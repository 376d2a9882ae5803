package folder

import (
	"io"
	"os"
	"regexp"
	"strings"
	"sync"

	"github.com/brood/brood/internal/report"
)

// headBytes is how much of a file is searched for signs of a report.
const headBytes = 64 << 10

// A report begins with its schema, or with at_memory_peak and at_peak once a tool has sorted its fields.
const reportStart = `{"schema":"brood.report/`

var reportSign = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"schema":"brood\.report/|"at_(memory_)?peak":\[`)
})

// IsForeign reports whether a file in a folder shows no sign of being a report, not even a damaged one.
func (f File) IsForeign() bool {
	if f.Folder == "" {
		return false
	}
	file, err := os.Open(f.Path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	head, err := io.ReadAll(io.LimitReader(file, headBytes))
	if err != nil {
		return false
	}
	// Keeping only visible ASCII also takes away a byte order mark, UTF-16's zeros, and the zeros that a crash leaves.
	visible := strings.Map(func(r rune) rune {
		if r <= ' ' || r > '~' {
			return -1
		}
		return r
	}, string(head))
	wasCutEarly := strings.HasPrefix(reportStart, visible) || strings.HasPrefix(visible, report.HeaderPrefix)
	return !wasCutEarly && !reportSign().MatchString(visible)
}
