package text

import "strings"

const maxNamedReasons = 3

// JoinReasons spells out the first few reasons, and counts the rest.
func JoinReasons(reasons []string) string {
	named := reasons[:min(len(reasons), maxNamedReasons)]
	joined := strings.Join(named, "; ")
	if more := len(reasons) - len(named); more > 0 {
		joined += "; and " + Count(more, "other reason", "other reasons")
	}
	return joined
}
