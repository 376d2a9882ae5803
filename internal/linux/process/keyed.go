package process

import (
	"fmt"
	"strconv"
	"strings"
)

// KeyedNumber returns the figure after key in a file such as meminfo or
// memory.stat. The unit must follow it, unless that is empty.
func KeyedNumber(content, key, unit string) (uint64, error) {
	words, err := KeyedLine(content, key)
	if err != nil {
		return 0, err
	}
	n, err := strconv.ParseUint(words[0], 10, 64)
	if err != nil || strings.Join(words[1:], " ") != unit {
		return 0, fmt.Errorf("%s is malformed", strings.TrimSuffix(key, ":"))
	}
	return n, nil
}

// KeyedLine returns the words, at least one, after key on the one line that starts with it.
func KeyedLine(content, key string) ([]string, error) {
	var found []string
	name := strings.TrimSuffix(key, ":")
	for text := range strings.Lines(content) {
		if !strings.Contains(text, key) {
			continue // Splitting every line would cost more than reading the file.
		}
		if words := strings.Fields(text); len(words) > 0 && words[0] == key {
			if found != nil {
				return nil, fmt.Errorf("%s occurs twice", name)
			}
			found = words[1:]
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("%s is missing", name)
	}
	return found, nil
}
