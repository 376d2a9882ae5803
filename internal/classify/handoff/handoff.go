// Package handoff recognises the programs that hand their work off to a daemon, such as docker and
// gradle, and the daemons themselves. If the daemon is outside the job, the job's figures miss that work.
package handoff

import (
	"path"
	"slices"
	"strings"

	"github.com/brood/brood/internal/classify/program"
)

// Daemon identifies a daemon. Name is the name of its client, and Instance
// distinguishes several daemons of one kind. It is empty for the default one.
type Daemon struct{ Name, Instance string }

// Role says whether a process is a daemon's client or the daemon itself.
type Role uint8

// A client that requests no work, as in `tmux ls`, counts as neither.
const (
	NoRole Role = iota
	Client
	Server
)

// hostWide lists the clients of the daemons that are never part of a job.
var hostWide = []string{
	"docker", "docker-compose", "podman-remote", "nerdctl", "ctr", "crictl", "buildctl", "systemd-run", "lxc", "incus",
}

// IsHostWide reports whether a daemon starts containers or services for the whole host.
func IsHostWide(name string) bool { return slices.Contains(hostWide, name) }

// IsDocker reports whether a client is one of Docker's own.
func IsDocker(name string) bool { return name == "docker" || name == "docker-compose" }

// isLocalDockerCommand reports whether a Docker client handles a command without the daemon.
func isLocalDockerCommand(args []string) bool {
	if len(args) > 1 && (args[0] == "compose" || args[0] == "buildx") {
		return hasAny(args[1:2], "version", "config", "--help")
	}
	if len(args) > 0 && hasAny(args[:1], "help", "context", "completion") {
		return true
	}
	return len(args) == 1 && hasAny(args, "--version", "-v", "--help", "docker-cli-plugin-metadata")
}

const tmux = "tmux"

// RoleOf reports whether a program is a daemon or hands work to one, and which daemon that is.
func RoleOf(i *program.Invocation) (Daemon, Role) {
	file := path.Base(i.Executable)
	args := i.Command[min(1, len(i.Command)):]
	for _, name := range [...]string{file, i.Name} {
		if IsDocker(name) && isLocalDockerCommand(args) {
			return Daemon{}, NoRole
		}
		if IsHostWide(name) {
			return Daemon{Name: name}, Client
		}
	}
	if name := ServerName(&i.Names); name != "" && name != tmux && name != "sccache" {
		return Daemon{Name: name}, Server
	}
	switch {
	case file == "ssh" && len(args) > 0 && strings.HasSuffix(args[len(args)-1], "dial-stdio"):
		return Daemon{Name: "docker"}, Client // This is how Docker's libraries reach an engine over SSH.
	case file == tmux:
		return tmuxRole(args)
	case file == "sccache" && len(args) == 0:
		return Daemon{Name: file}, Server
	case file == "sccache" && !strings.HasPrefix(args[0], "-"):
		return Daemon{Name: file}, Client
	case isBazel(file) && bazelUsesDaemon(args):
		return Daemon{Name: "bazel"}, Client
	case isGradle(i.Script) && gradleUsesDaemon(args):
		return Daemon{Name: "gradle"}, Client
	}
	return Daemon{}, NoRole
}

// ServerName returns the name of the daemon that a program is, or "". The clients of tmux and
// sccache run the same executable as the daemon, so the caller must rule out a client.
func ServerName(n *program.Names) string {
	switch n.Script {
	case "A-server.jar":
		return "bazel"
	case "org.gradle.launcher.daemon.bootstrap.GradleDaemon":
		return "gradle"
	}
	if file := path.Base(n.Executable); file == tmux || file == "sccache" {
		return file
	}
	return ""
}

// ForksItsServer reports whether a client starts its daemon by a fork without an exec,
// and forks for no other purpose.
func (d Daemon) ForksItsServer() bool { return d.Name == tmux }

// FailsWithoutWork reports whether a client's failure means that the daemon did nothing.
// That is not so for a build tool, whose daemon has worked even if the build fails.
func (d Daemon) FailsWithoutWork() bool { return d.Name == tmux }

func isBazel(file string) bool {
	rest, isVariant := strings.CutPrefix(file, "bazel-")
	return file == "bazel" || strings.HasPrefix(file, "bazelisk") ||
		isVariant && (rest == "real" || strings.Contains(rest, "linux"))
}

func bazelUsesDaemon(args []string) bool {
	return !hasAny(args, "help") && hasAny(args, "build", "test", "run", "coverage", "fetch", "query", "cquery", "aquery")
}

func gradleUsesDaemon(args []string) bool {
	return !hasAny(args, "--stop", "--status", "--version", "-v", "--help", "-h") &&
		(hasAny(args, "--daemon") || !hasAny(args, "--no-daemon", "-Dorg.gradle.daemon=false"))
}

func isGradle(script string) bool {
	return script == "org.gradle.wrapper.GradleWrapperMain" || script == "org.gradle.launcher.GradleMain" ||
		strings.HasPrefix(script, "gradle-") && strings.HasSuffix(script, ".jar")
}

func hasAny(args []string, words ...string) bool {
	return slices.ContainsFunc(args, func(arg string) bool { return slices.Contains(words, arg) })
}

// tmuxStartPrefixes holds the prefixes of the tmux commands that can start a program.
var tmuxStartPrefixes = []string{
	"new", "split", "send", "run", "respawn", "popup", "display-popup", "source", "start", "if", "pipe",
}

// tmuxRole parses the arguments of tmux. The instance is the socket that -S or -L names.
func tmuxRole(args []string) (Daemon, Role) {
	d := Daemon{Name: tmux}
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		option := args[0]
		args = args[1:]
		at := strings.IndexAny(option, "SLfcT") // These options take a value.
		if option == "-V" {
			return Daemon{}, NoRole
		} else if at < 0 {
			continue
		}
		value := option[at+1:]
		if value == "" && len(args) > 0 {
			value, args = args[0], args[1:]
		}
		if option[at] == 'S' || option[at] == 'L' && value != "default" {
			d.Instance = strings.Clone(value)
		}
	}
	// Without a command, tmux starts a session. A semicolon ends each command.
	if len(args) == 0 {
		return d, Client
	}
	for i, arg := range args {
		isCommand := i == 0 || strings.HasSuffix(args[i-1], ";")
		hasPrefix := func(prefix string) bool { return strings.HasPrefix(arg, prefix) }
		if isCommand && slices.ContainsFunc(tmuxStartPrefixes, hasPrefix) {
			return d, Client
		}
	}
	return Daemon{}, NoRole
}
