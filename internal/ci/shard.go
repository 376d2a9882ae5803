package ci

import (
	"os"
	"strings"

	"github.com/brood/brood/internal/report"
)

// shardArgument returns the shard that a command names as Playwright, Jest and Vitest take it, or nil. It also looks
// into an argument that is a shell's script. A script that runs several shards is no shard itself.
func shardArgument(command []string, getenv Getenv) (found *report.Shard) {
	words := strings.FieldsFunc(strings.Join(command, " "), func(r rune) bool {
		return strings.ContainsRune(" \t\r\n\\;&|()", r)
	})
	for i, word := range words {
		flag, value, hasValue := strings.Cut(unquote(word), "=")
		if flag != "--shard" {
			continue
		}
		if !hasValue && i+1 < len(words) {
			value = unquote(words[i+1])
		}
		var shard report.Shard
		if shard.Set(os.Expand(value, getenv)) != nil || found != nil && *found != shard {
			return nil
		}
		found = &shard
	}
	return found
}

func unquote(word string) string { return strings.NewReplacer(`"`, "", "'", "").Replace(word) }
