package browser

import (
	"strings"

	"github.com/brood/brood/internal/classify/program"
)

// userDataDir is the only public flag in a title whose value is a path, and so may contain spaces.
const userDataDir = "user-data-dir"

// maxCandidates bounds the work that a title full of spaces can cause.
const maxCandidates = 64

// chromiumProfilesInTitle returns the possible values of --user-data-dir in a title, shortest first.
// The path may contain spaces and even " --", and other arguments follow it.
// So it may end at any space, and the caller must choose by other evidence.
func chromiumProfilesInTitle(title string) []string {
	const flag = " --" + userDataDir + "="
	flags, _, _ := strings.Cut(title, " -- ")
	start := strings.LastIndex(flags, flag)
	if start < 0 {
		return nil
	}
	rest := title[start+len(flag):]
	if rest == "" || rest[0] == ' ' {
		return nil
	}
	var candidates []string
	for end := 1; end <= len(rest) && len(candidates) < maxCandidates; end++ {
		if end == len(rest) || rest[end] == ' ' {
			candidates = append(candidates, rest[:end])
		}
	}
	return candidates
}

// TrimURLs cuts a flag's value before the first URL that followed it in a title.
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

// WithProfile replaces --user-data-dir in the flags of a title, or removes it if profile
// is empty. The value in the title may include the arguments after it, and so a secret.
func WithProfile(flags program.Command, profile string) program.Command {
	if profile == "" {
		return flags.Without(userDataDir)
	}
	return withFlag(flags, userDataDir, profile)
}
