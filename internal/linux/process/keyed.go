package process

import (
	"fmt"
	"strconv"
	"strings"
)

// KeyedNumber returns the number after key in a file of "key value" lines, such as meminfo or
// memory.stat. The rest of the line must equal unit, which may be empty.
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

// KeyedLine returns the words after key on the line that starts with it.
// It fails if there are no such words, or if several lines start with key.
func KeyedLine(content, key string) ([]string, error) {
	var found []string
	name := strings.TrimSuffix(key, ":")
	for line := range strings.Lines(content) {
		if !strings.Contains(line, key) {
			continue // Splitting every line would cost more than reading the file.
		}
		if words := strings.Fields(line); len(words) > 0 && words[0] == key {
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
