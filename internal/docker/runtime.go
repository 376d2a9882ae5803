package docker

import (
	"path"
	"slices"
	"strings"

	"github.com/brood/brood/internal/classify/program"
)

// Task is a process that a container runtime, such as runc or crun, is asked to start. All runtimes
// take the same arguments, and only those arguments link an exec's ID to its process.
type Task struct {
	// Container is the container's full ID.
	Container string
	// IsExec is true if the process joins a running container. Under Docker, Exec is then the exec's ID.
	IsExec bool
	Exec   string
}

// ParseTask parses a command line such as `runc create --pid-file …/init.pid ID` or
// `runc exec --pid-file …/EXEC.pid ID`.
func ParseTask(command program.Command) (task Task, ok bool) {
	if len(command) == 0 || !IsID(command[len(command)-1]) {
		return task, false
	}
	pidFile := flagValue(command, "--pid-file")
	task.IsExec = slices.Contains(command, "exec")
	if pidFile == "" || !task.IsExec && !slices.Contains(command, "create") {
		return Task{}, false
	}
	if id := strings.TrimSuffix(path.Base(pidFile), ".pid"); task.IsExec && IsID(id) {
		task.Exec = strings.Clone(id)
	}
	task.Container = strings.Clone(command[len(command)-1])
	return task, true
}

// IsRuntimeInit reports whether command is `runc init`, with which runc sets up a container.
func IsRuntimeInit(command program.Command) bool { return len(command) == 2 && command[1] == "init" }

// IsEngine reports whether a program is Docker's daemon.
func IsEngine(n *program.Names) bool { return IsEngineName(n.File()) || IsEngineName(n.Name) }

// IsEngineName is [IsEngine] for a process of which only one name is known.
func IsEngineName(name string) bool { return name == "dockerd" }

// IsShim reports whether a program is containerd's shim, the parent process of each container.
func IsShim(n *program.Names) bool { return IsShimName(n.File()) }

// IsShimName is [IsShim] for a process of which only one name is known.
func IsShimName(name string) bool { return strings.HasPrefix(name, "containerd-shim") }

// IsMonitor reports whether a program is Podman's monitor, the parent process of each container.
func IsMonitor(n *program.Names) bool { return n.File() == "conmon" }

// MonitoredName returns the name of a monitor's container, or "".
func MonitoredName(command program.Command) string { return parseName(flagValue(command, "-n")) }

func flagValue(command program.Command, flag string) string {
	if at := slices.Index(command, flag); at >= 0 && at+1 < len(command) {
		return command[at+1]
	}
	return ""
}
