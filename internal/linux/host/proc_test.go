package host

import (
	"math"
	"strings"
	"testing"

	"github.com/brood/brood/internal/linux/process"
)

func FuzzParsers(f *testing.F) {
	f.Add("MemTotal: 16 kB\nMemAvailable: 8 kB\nSwapTotal: 4 kB\nSwapFree: 4 kB\nHugePages_Total: 0\n")
	f.Add("pswpin 100\nzswpin 3\n")
	f.Add("some avg10=55.00 avg60=0.00 avg300=0.00 total=743\nfull avg10=0.00 avg60=0.00 avg300=0.00 total=68\n")
	f.Fuzz(func(t *testing.T, content string) {
		if m, err := parseMemory(content); err == nil && (m.Total == 0 || m.Available > m.Total) {
			t.Errorf("accepted %+v", m)
		}
		if stall, err := parseStall(content); err == nil && (stall < 0 || stall > 100 || math.IsNaN(stall)) {
			t.Errorf("accepted a stall of %v", stall)
		}
		if _, err := process.KeyedNumber(content, "pswpin", ""); err == nil && !strings.Contains(content, "pswpin") {
			t.Error("found pswpin where there is none")
		}
	})
}
