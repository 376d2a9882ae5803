// Package handoff knows the programs that hand their work to a daemon, and those
// daemons. What a daemon outside a job does for it is in none of the job's figures.
package handoff

import (
	"path"
	"slices"
	"strings"

	"github.com/brood/brood/internal/classify/program"
)

// Daemon names a kind of daemon by its client. Instance tells several of one kind apart.
type Daemon struct{ Name, Instance string }

// Part is what a process is to a daemon.
type Part uint8

// The parts. A client that asks for no work, as in `tmux ls`, has none.
const (
	NoPart Part = iota
	Client
	Server
)

// hostWide are the clients of daemons that are never a job's own.
var hostWide = []string{"docker", "docker-compose", "podman-remote", "nerdctl", "ctr", "crictl", "buildctl", "systemd-run", "lxc", "incus"}

// IsHostWide reports whether a daemon starts containers or services for the whole host.
func IsHostWide(name string) bool { return slices.Contains(hostWide, name) }

// IsDocker reports whether a client is one of Docker's own.
func IsDocker(name string) bool { return name == "docker" || name == "docker-compose" }

// asksDockerNothing knows the commands that such a client answers by itself.
func asksDockerNothing(args []string) bool {
	if len(args) > 1 && args[0] == "compose" {
		return args[1] == "version"
	}
	return len(args) == 1 && hasAny(args, "--version", "-v", "--help", "docker-cli-plugin-metadata")
}

const tmux = "tmux"

// PartOf returns the daemon that a program is, or asks for work.
func PartOf(i *program.Invocation) (Daemon, Part) {
	file := path.Base(i.Executable)
	args := i.Command[min(1, len(i.Command)):]
	for _, name := range [...]string{file, i.Name} {
		if IsDocker(name) && asksDockerNothing(args) {
			return Daemon{}, NoPart
		}
		if IsHostWide(name) {
			return Daemon{Name: name}, Client
		}
	}
	if name := ServerName(&i.Names); name != "" && name != tmux && name != "sccache" {
		return Daemon{Name: name}, Server
	}
	switch {
	case file == tmux:
		return tmuxPart(args)
	case file == "sccache" && len(args) == 0:
		return Daemon{Name: file}, Server
	case file == "sccache" && !strings.HasPrefix(args[0], "-"):
		return Daemon{Name: file}, Client
	case isBazel(file) && hasAny(args, "build", "test", "run", "coverage", "fetch", "query", "cquery", "aquery") && !hasAny(args, "help"):
		return Daemon{Name: "bazel"}, Client
	case isGradle(i.Script) && !hasAny(args, "--stop", "--status", "--version", "-v", "--help", "-h") &&
		(hasAny(args, "--daemon") || !hasAny(args, "--no-daemon", "-Dorg.gradle.daemon=false")):
		return Daemon{Name: "gradle"}, Client
	}
	return Daemon{}, NoPart
}

// ServerName returns the daemon that a program is, or "". For tmux and sccache, whose clients
// are the same file, that holds only for a process that is known to be no client.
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

// ForksItsServer reports whether a client starts its daemon by a fork with no exec,
// which it does for no other purpose.
func (d Daemon) ForksItsServer() bool { return d.Name == tmux }

// FailsWithoutWork reports whether a client's failure means that its daemon did nothing. A failed build has done work.
func (d Daemon) FailsWithoutWork() bool { return d.Name == tmux }

func isBazel(file string) bool {
	rest, isVariant := strings.CutPrefix(file, "bazel-")
	return file == "bazel" || strings.HasPrefix(file, "bazelisk") || isVariant && (rest == "real" || strings.Contains(rest, "linux"))
}

func isGradle(script string) bool {
	return script == "org.gradle.wrapper.GradleWrapperMain" || script == "org.gradle.launcher.GradleMain" ||
		strings.HasPrefix(script, "gradle-") && strings.HasSuffix(script, ".jar")
}

func hasAny(args []string, words ...string) bool {
	return slices.ContainsFunc(args, func(arg string) bool { return slices.Contains(words, arg) })
}

// tmuxWork begins each of tmux's commands that can start a program.
var tmuxWork = []string{"new", "split", "send", "run", "respawn", "popup", "display-popup", "source", "start", "if", "pipe"}

// tmuxPart takes the socket for the instance.
func tmuxPart(args []string) (Daemon, Part) {
	d := Daemon{Name: tmux}
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		option := args[0]
		args = args[1:]
		at := strings.IndexAny(option, "SLfcT")
		if option == "-V" {
			return Daemon{}, NoPart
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
	starts := len(args) == 0
	for i, arg := range args {
		if i == 0 || strings.HasSuffix(args[i-1], ";") {
			starts = starts || slices.ContainsFunc(tmuxWork, func(start string) bool { return strings.HasPrefix(arg, start) })
		}
	}
	if !starts {
		return Daemon{}, NoPart
	}
	return d, Client
}
