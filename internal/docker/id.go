// Package docker knows how containers are asked for and started: the requests of
// Docker's API, the command lines of runtimes, and the few calls that brood makes itself.
package docker

import (
	"regexp"
	"strings"
)

const (
	idLength      = 64
	maxNameLength = 255
	// shortIDLength is what `docker ps` shows. A shorter prefix could as well be a name, such as "db".
	shortIDLength = 12
)

// The patterns have no counts, which would make them large in every job's memory.
var (
	validName  = regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9_.-]*$`)
	idInCgroup = regexp.MustCompile(`[/-]([0-9a-f]+)(?:\.scope)?$`)
)

// IsID reports whether s is the full ID of a container or an exec.
func IsID(s string) bool { return len(s) == idLength && IsStartOfID(s) }

// IsStartOfID reports whether s has enough digits to be told from a name.
func IsStartOfID(s string) bool {
	return len(s) >= shortIDLength && strings.Trim(s, "0123456789abcdef") == ""
}

// IsName reports whether s could be a container's name, without its slash.
func IsName(s string) bool { return len(s) <= maxNameLength && validName.MatchString(s) }

// ShortID returns an ID as `docker ps` shows it.
func ShortID(id string) string { return id[:min(len(id), shortIDLength)] }

// Means reports whether a word that a user or a client gave means the container
// with this ID and name. The name is empty if it is unknown.
func Means(word, id, name string) bool {
	return word != "" && word == name || len(word) >= shortIDLength && strings.HasPrefix(id, word)
}

// IDInCgroup returns the innermost container that a cgroup's path names, or "". The engines
// and both of their cgroup drivers put the ID there, but so can whoever may make a cgroup.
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
