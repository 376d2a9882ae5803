// Package docker parses the traffic of Docker's API and the command lines of container
// runtimes. It also has a client for the few calls that brood makes to Docker itself.
package docker

import (
	"regexp"
	"strings"
)

const (
	idLength      = 64
	maxNameLength = 255
	// shortIDLength is the length that `docker ps` shows. A shorter prefix could also be a name, such as "db".
	shortIDLength = 12
)

// The patterns avoid counts such as {64}, which compile to large programs that add to every job's memory.
var (
	validName  = regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9_.-]*$`)
	idInCgroup = regexp.MustCompile(`[/-]([0-9a-f]+)(?:\.scope)?$`)
)

// IsID reports whether s is the full ID of a container or an exec.
func IsID(s string) bool { return len(s) == idLength && IsIDPrefix(s) }

// IsIDPrefix reports whether s is a prefix of an ID, long enough not to be mistaken for a name.
func IsIDPrefix(s string) bool {
	return len(s) >= shortIDLength && strings.Trim(s, "0123456789abcdef") == ""
}

// IsName reports whether s could be a container's name, without its slash.
func IsName(s string) bool { return len(s) <= maxNameLength && validName.MatchString(s) }

// ShortID returns an ID as `docker ps` shows it.
func ShortID(id string) string { return id[:min(len(id), shortIDLength)] }

// Matches reports whether word, as a user or a client gave it, refers to the container
// with this ID and name. The name is empty if it is unknown.
func Matches(word, id, name string) bool {
	return word != "" && word == name || len(word) >= shortIDLength && strings.HasPrefix(id, word)
}

// IDInCgroup returns the ID of the innermost container in a cgroup's path, or "". Engines put it there under
// both the systemd and the cgroupfs driver. It proves nothing: anyone who may create a cgroup can choose its name.
func IDInCgroup(path string) string {
	for path != "" {
		at := max(strings.LastIndexByte(path, '/'), 0)
		if found := idInCgroup.FindStringSubmatch(path[at:]); found != nil && IsID(found[1]) {
			return found[1]
		}
		path = path[:at]
	}
	return ""
}
