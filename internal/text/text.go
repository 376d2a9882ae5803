// Package text formats sizes, durations and counts for people, and escapes untrusted text.
package text

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
)

// Safe returns arbitrary bytes as one line that neither a terminal nor a CI runner
// interprets as a command. Whatever is not printable is escaped as in Go source.
func Safe(s string) string {
	var b strings.Builder
	for i := 0; i < len(s); {
		r, size := utf8.DecodeRuneInString(s[i:])
		switch {
		case r == utf8.RuneError && size == 1, opensRunnerCommand(s, i):
			fmt.Fprintf(&b, `\x%02x`, s[i])
		case unicode.IsPrint(r):
			b.WriteRune(r)
		default:
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
		i += size
	}
	return b.String()
}

// opensRunnerCommand reports whether a CI runner could take s[i:] for a
// command: "::" at the start of a line, or one of the "##" forms anywhere.
func opensRunnerCommand(s string, i int) bool {
	rest := s[i:]
	if strings.HasPrefix(rest, "::") {
		return strings.TrimSpace(s[:i]) == ""
	}
	return strings.HasPrefix(rest, "##[") || strings.HasPrefix(rest, "##vso[") || strings.HasPrefix(rest, "##teamcity[")
}

// SafeLines is like [Safe], but keeps line breaks, and turns tabs into spaces.
func SafeLines(s string) string {
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		lines[i] = Safe(strings.ReplaceAll(line, "\t", "  "))
	}
	return strings.Join(lines, "\n")
}

// Bytes returns a size in binary units, such as "460 MiB" or "1.25 GiB".
func Bytes(n uint64) string {
	if n < 1024 {
		return fmt.Sprintf("%d B", n)
	}
	units := []string{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"}
	value := float64(n) / 1024
	for value >= 1023.5 {
		value /= 1024
		units = units[1:]
	}
	switch {
	case value < 9.995:
		return fmt.Sprintf("%.2f %s", value, units[0])
	case value < 99.95:
		return fmt.Sprintf("%.1f %s", value, units[0])
	}
	return fmt.Sprintf("%.0f %s", value, units[0])
}

// MaybeBytes is like [Bytes], but returns "unknown" for nil.
func MaybeBytes(n *uint64) string {
	if n == nil {
		return "unknown"
	}
	return Bytes(*n)
}

// Duration formats a duration with a precision that suits its length: "35 ms", "4.2 s", "3m07s", "26h05m".
func Duration(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1f s", d.Seconds())
	case d < time.Hour:
		return fmt.Sprintf("%dm%02ds", d/time.Minute, d%time.Minute/time.Second)
	}
	return fmt.Sprintf("%dh%02dm", d/time.Hour, d%time.Hour/time.Minute)
}

// Count returns a number with its noun: "1 process", "50,003 processes".
func Count(n int, singular, plural string) string {
	if n == 1 {
		return "1 " + singular
	}
	return Number(n) + " " + plural
}

// Number returns a count with commas between its thousands.
func Number(n int) string { return humanize.Comma(int64(n)) }

// Processes is [Count] for processes.
func Processes(n int) string { return Count(n, "process", "processes") }
