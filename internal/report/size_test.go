package report

import (
	"math"
	"strings"
	"testing"
)

func TestParseSize(t *testing.T) {
	for input, want := range map[string]uint64{
		"2G": 2 << 30, "2GiB": 2 << 30, "2Gi": 2 << 30, "1.5g": 3 << 29, "512 MiB": 512 << 20, " 1k ": 1024,
		"2GB": 2e9, "1.1kb": 1100, "512\u00a0MiB": 512 << 20, ".5M": 1 << 19, "010K": 10 << 10, "0B": 0, "0.1K": 102,
		"18446744073709551615B": math.MaxUint64,
	} {
		if got, err := ParseSize(input); got != want || err != nil {
			t.Errorf("ParseSize(%q) = %d, %v; want %d", input, got, err, want)
		}
	}
}

func TestParseSizeRefusesWithAnExample(t *testing.T) {
	for input, cause := range map[string]string{
		"2048": "no unit", "1,5G": "comma", "1,000M": "comma", "": "number", "G": "number", "-1G": "number",
		"1.2.3G": "number", "NaNG": "number", "1e3M": "unknown unit", "2 gigs": "unknown unit", "0x10M": "unknown unit",
		"16E": "too large", "18446744073709551616B": "too large",
	} {
		_, err := ParseSize(input)
		if err == nil || !strings.Contains(err.Error(), cause) || !strings.Contains(err.Error(), "1.5G") {
			t.Errorf("ParseSize(%q) = %v; want %q and an example", input, err, cause)
		}
	}
}
