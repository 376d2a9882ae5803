package report_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/brood/brood/internal/report"
)

func TestAStoredReportMustMatchItsChecksum(t *testing.T) {
	paths, _ := filepath.Glob("../../testdata/agent-state/*/v1/*/*.json")
	if len(paths) == 0 {
		t.Fatal("no stored reports")
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		stored := string(data)
		changed := strings.Replace(stored, `"lost_events": 0`, `"lost_events": 1`, 1)
		for name, c := range map[string]struct {
			text string
			want error
		}{
			"as stored":         {stored, nil},
			"saved on Windows":  {"\ufeff" + strings.ReplaceAll(stored, "\n", "\r\n"), nil},
			"no final newline":  {strings.TrimSpace(stored), nil},
			"more newlines":     {stored + "\n\n", nil},
			"written on a line": {strings.ReplaceAll(stored, "\n", ""), nil},
			"a changed digit":   {changed, report.ErrChecksum},
			"changed, and CRLF": {strings.ReplaceAll(changed, "\n", "\r\n"), report.ErrChecksum},
		} {
			if _, err := report.Read(iotest.HalfReader(strings.NewReader(c.text))); !errors.Is(err, c.want) {
				t.Errorf("%s, %s: got %v, want %v", path, name, err, c.want)
			}
		}
	}
}
