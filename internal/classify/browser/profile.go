package browser

import (
	"path"
	"slices"
	"strings"

	"github.com/brood/brood/internal/classify/program"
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

// Harness returns the tool that names its profiles like this one, or "". Of
// several names in the path, the last counts.
func Harness(profile string) (harness string) {
	last := -1
	for f := range eachFamily {
		for part, tool := range f.traits().harnesses {
			if at := strings.LastIndex(profile, part); at > last {
				last, harness = at, tool
			}
		}
	}
	return harness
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

// Profile returns the profile in a browser's stored flags, or "". From a rewritten
// title, further arguments may cling to it.
func (f Family) Profile(flags program.Command) string {
	dir, _ := flags.Flag(f.traits().profileFlag)
	return dir
}

// ProfileReadings returns what the profile may be in a command line as the kernel
// holds it, shortest first. True arguments have one reading.
func (f Family) ProfileReadings(raw []byte) []string {
	if read := f.traits().profileReadings; read != nil {
		return read(raw)
	}
	if dir := f.Profile(f.arguments(&program.Invocation{Command: program.SplitArgs(raw)})); dir != "" {
		return []string{dir}
	}
	return nil
}

// ProfileReadings is [Family.ProfileReadings] for a process of any family.
func ProfileReadings(raw []byte) (readings []string) {
	for f := range eachFamily {
		readings = append(readings, f.ProfileReadings(raw)...)
	}
	return readings
}

// HasPrivateTemp reports whether a browser's profile lay in a /tmp of its own. A
// snap has one, so the same path means another directory outside it.
func HasPrivateTemp(executable, profile string) bool {
	return Within(profile, "/tmp") && (Within(executable, "/snap") || Within(executable, "/var/lib/snapd/snap"))
}

// Launch is how a browser, or what remains of one, was started.
type Launch struct {
	*program.Invocation
	// Profile is as the browser names it, and Resolved without links. Both are empty for none.
	Profile, Resolved string
	UnderDriver       bool
}

// IsForTests tells a test browser from one that may be a person's.
func (f Family) IsForTests(l Launch, tempRoots []string) bool {
	// A link in /tmp may lead to a person's profile.
	hasTestProfile := IsTestProfile(l.Profile, tempRoots) && IsTestProfile(l.Resolved, tempRoots)
	ownRule := f.traits().isForTests
	return f.Headless(l.Invocation) || hasTestProfile || ownRule != nil && ownRule(l)
}

// Headless reports whether a process runs without a window.
func (f Family) Headless(i *program.Invocation) bool {
	ownRule := f.traits().headless
	return f.arguments(i).Has("headless") || ownRule != nil && ownRule(i)
}
