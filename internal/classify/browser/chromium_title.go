package browser

import (
	"bytes"
	"strings"

	"github.com/brood/brood/internal/classify/program"
)

// userDataDir is the one flag with a path that stands in rewritten titles.
const userDataDir = "user-data-dir"

// maxReadings bounds the work that a title full of spaces can cause.
const maxReadings = 64

// titleReadings returns what --user-data-dir may be in a command line as the
// kernel holds it, shortest first. True arguments have one reading.
//
// In a rewritten title the path may hold spaces, even " --", and other
// arguments follow it, so it may end at any space. Evidence must choose.
func titleReadings(raw []byte) []string {
	raw = bytes.TrimRight(raw, "\x00")
	if program.HasBoundaries(raw) {
		if dir, _ := program.SplitArgs(raw).Flag(userDataDir); dir != "" {
			return []string{dir}
		}
		return nil
	}
	const flag = " --" + userDataDir + "="
	title, _, _ := strings.Cut(string(raw), " -- ")
	start := strings.LastIndex(title, flag)
	if start < 0 {
		return nil
	}
	rest := string(raw[start+len(flag):])
	if rest == "" || rest[0] == ' ' {
		return nil
	}
	var readings []string
	for end := 1; end <= len(rest) && len(readings) < maxReadings; end++ {
		if end == len(rest) || rest[end] == ' ' {
			readings = append(readings, rest[:end])
		}
	}
	return readings
}

// TrimURLs frees a value of the URLs that followed it in a rewritten title.
func TrimURLs(value string) string {
	for i := range len(value) {
		if value[i] != ' ' {
			continue
		}
		word, _, _ := strings.Cut(value[i+1:], " ")
		scheme, rest, ok := strings.Cut(word, ":")
		if ok && (scheme == "about" || scheme == "data" || strings.HasPrefix(rest, "//")) {
			return value[:i]
		}
	}
	return value
}

// WithCertainProfile returns a title's flags with another --user-data-dir, or
// with none. The one in the title may have a secret clinging to it.
func WithCertainProfile(flags program.Command, profile string) program.Command {
	if flags = flags.Without(userDataDir); profile != "" {
		flags = withFlag(flags, userDataDir, profile)
	}
	return flags
}
