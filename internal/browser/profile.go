package browser

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/brood/brood/internal/program"
)

// TempRoots returns the directories under which profiles are temporary. A
// variable that would make whole home directories so is ignored.
func TempRoots(getenv func(string) string) []string {
	roots := []string{"/tmp", "/var/tmp"}
	for _, name := range []string{"TMPDIR", "RUNNER_TEMP"} {
		root := path.Clean(getenv(name))
		holdsHome := root == "/" || root == "/root" || root == "/home" || path.Dir(root) == "/home"
		if path.IsAbs(root) && !holdsHome && !slices.Contains(roots, root) {
			roots = append(roots, root)
		}
	}
	return roots
}

// Within reports whether name is dir or lies below it. Both are clean paths.
func Within(name, dir string) bool {
	rest, ok := strings.CutPrefix(name, dir)
	return ok && (rest == "" || rest[0] == '/' || dir == "/")
}

// Harness returns the tool that names its profiles like this one, or "".
func Harness(profile string) string {
	for _, mark := range chromiumHarnesses {
		if strings.Contains(profile, mark.part) {
			return mark.harness
		}
	}
	return ""
}

// IsTestProfile reports whether a clean, absolute path is a known harness's, or
// lies under a temp or cache root.
func IsTestProfile(profile string, tempRoots []string) bool {
	if !path.IsAbs(profile) {
		return false
	}
	return Harness(profile) != "" || strings.Contains(profile, "/.cache/") || Within(profile, "/var/cache") ||
		slices.ContainsFunc(tempRoots, func(root string) bool { return Within(profile, root) })
}

// Profile returns the profile in a browser's flags, or "". From a rewritten
// title, further arguments may cling to it.
func Profile(flags program.Command) string {
	dir, _ := flags.Flag(profileFlag)
	return dir
}

// maxReadings bounds the work that a title full of spaces can cause.
const maxReadings = 64

// ProfileReadings returns what --user-data-dir may be in a command line as the
// kernel holds it, shortest first. True arguments have one reading.
//
// In a rewritten title the path may hold spaces, even " --", and other
// arguments follow it, so it may end at any space. Evidence must choose.
func ProfileReadings(raw []byte) []string {
	raw = bytes.TrimRight(raw, "\x00")
	if program.HasBoundaries(raw) {
		if dir, _ := program.SplitArgs(raw).Flag(profileFlag); dir != "" {
			return []string{dir}
		}
		return nil
	}
	const flag = " --" + profileFlag + "="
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
