package browser

import (
	"path"
	"slices"
	"strings"

	"github.com/brood/brood/internal/classify/program"
)

// TempRoots returns the directories under which a profile counts as temporary. It ignores
// an environment variable whose directory would include a whole home directory.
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

// Harness returns the tool that created a profile, judging by its path, or "".
// If the path matches several tools, the match nearest to its end counts.
func Harness(profile string) (harness string) {
	last := -1
	for f := range eachFamily {
		for part, tool := range f.traits().harnesses {
			if at := strings.LastIndex(profile, part); at > last {
				last = at
				harness = tool
			}
		}
	}
	return harness
}

// isTestProfile reports whether a clean, absolute path belongs to a known harness,
// or lies under a temporary or cache directory.
func isTestProfile(profile string, tempRoots []string) bool {
	if !path.IsAbs(profile) {
		return false
	}
	return Harness(profile) != "" || strings.Contains(profile, "/.cache/") || Within(profile, "/var/cache") ||
		slices.ContainsFunc(tempRoots, func(root string) bool { return Within(profile, root) })
}

// Profile returns the profile in a browser's stored flags, or "". If the flags
// come from a title, the result may include the arguments that followed the path.
func (f Family) Profile(flags program.Command) string {
	dir, _ := flags.Flag(f.traits().profileFlag)
	return dir
}

// ProfileCandidates returns the possible paths of the profile in the content of /proc/PID/cmdline,
// shortest first. Only a title can give more than one.
func (f Family) ProfileCandidates(raw []byte) []string {
	if inTitle := f.traits().profilesInTitle; inTitle != nil && !program.HasBoundaries(raw) {
		return inTitle(strings.TrimRight(string(raw), "\x00"))
	}
	if dir := f.Profile(f.arguments(&program.Invocation{Command: program.SplitArgs(raw)})); dir != "" {
		return []string{dir}
	}
	return nil
}

// ProfileCandidates is like the method of the same name, for a process whose family is unknown.
func ProfileCandidates(raw []byte) (candidates []string) {
	for f := range eachFamily {
		candidates = append(candidates, f.ProfileCandidates(raw)...)
	}
	return candidates
}

// HasPrivateTemp reports whether a browser's profile is in the private /tmp of a snap.
// Outside the snap, the same path names another directory.
func HasPrivateTemp(executable, profile string) bool {
	return Within(profile, "/tmp") && (Within(executable, "/snap") || Within(executable, "/var/lib/snapd/snap"))
}

// Launch describes how a browser, or a process that it left behind, was started.
type Launch struct {
	*program.Invocation
	// Profile is the path that the browser was given, and Resolved the same with
	// symbolic links resolved. Both are empty if there is no profile.
	Profile, Resolved string
	UnderDriver       bool
}

// IsForTests reports whether a browser was started for tests. If not, a person may be using it.
func (f Family) IsForTests(l Launch, tempRoots []string) bool {
	// A link in /tmp may lead to a person's profile.
	hasTestProfile := isTestProfile(l.Profile, tempRoots) && isTestProfile(l.Resolved, tempRoots)
	ownRule := f.traits().isForTests
	return f.Headless(l.Invocation) || hasTestProfile || ownRule != nil && ownRule(l)
}

// Headless reports whether a process runs without a window.
func (f Family) Headless(i *program.Invocation) bool {
	ownRule := f.traits().headless
	return f.arguments(i).Has("headless") || ownRule != nil && ownRule(i)
}
