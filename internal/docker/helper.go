package docker

import (
	"strings"

	"github.com/brood/brood/internal/classify/program"
)

// Some helpers are meant to outlive the client that started them, and other jobs may come to rely on them.
//
// Ryuk is the container that Testcontainers starts for each session. It removes the session's containers, and then
// itself, 10 seconds after its last client has gone. Podman's pause process holds the namespaces that all rootless
// containers of one user share.

// ryukPrefixes are what the libraries put before a session's ID to name its Ryuk. The second is Go's.
var ryukPrefixes = [...]string{"testcontainers-ryuk-", "reaper_"}

// sessionLabels are the labels under which the libraries give a container's session.
var sessionLabels = [...]string{
	"org.testcontainers.sessionId", "org.testcontainers.session-id", "org.testcontainers.resource-reaper-session",
}

// IsRyukName reports whether a container's name is one that only Ryuk gets.
func IsRyukName(name string) bool {
	session, isGos := strings.CutPrefix(name, ryukPrefixes[1])
	return strings.HasPrefix(name, ryukPrefixes[0]) || isGos && IsID(session)
}

// RyukNames returns the names that a session's Ryuk can have.
func RyukNames(session string) (names []string) {
	for _, prefix := range ryukPrefixes {
		names = append(names, prefix+session)
	}
	return names
}

// IsRyuk reports whether a program is Ryuk.
func IsRyuk(n *program.Names) bool { return n.File() == "ryuk" || n.File() == "moby-ryuk" }

func isRyukContainer(image string, labels map[string]string) bool {
	return labels["org.testcontainers.ryuk"] == "true" || strings.Contains(image, "testcontainers/ryuk")
}

func sessionIn(labels map[string]string) string {
	for _, label := range sessionLabels {
		if session := labels[label]; IsName(session) {
			return session
		}
	}
	return ""
}

// IsPause reports whether a command is that of Podman's pause process. A pod's first container has it too.
func IsPause(i *program.Invocation) bool {
	return isCatatonit(&i.Names) && len(i.Command) == 2 && i.Command[1] == "-P"
}

// MayBePause reports whether a program can serve as Podman's pause process.
func MayBePause(n *program.Names) bool { return isCatatonit(n) || IsPodman(n) }

func isCatatonit(n *program.Names) bool { return n.File() == "catatonit" }

// IsPodman reports whether a program is Podman.
func IsPodman(n *program.Names) bool { return n.File() == "podman" }

// IsPausedPodman reports whether Podman itself serves as the pause process, as it does without catatonit. Only the
// name that it has given itself shows that.
func IsPausedPodman(n *program.Names) bool { return IsPodman(n) && n.Matches("podman pause") }
