package docker

import (
	"path"
	"slices"
	"strings"

	"github.com/brood/brood/internal/classify/program"
)

// Task is what a runtime, such as runc or crun, is told to start. Every runtime
// takes the same arguments, and they are the one place that links an exec's ID to its process.
type Task struct {
	Container string
	// IsExec says that the process joins a container that runs. Exec is then its ID, if the engine is Docker's.
	IsExec bool
	Exec   string
}

// TaskOf reads a command line such as `runc create --pid-file …/init.pid ID` or
// `runc exec --pid-file …/EXEC.pid ID`.
func TaskOf(command program.Command) (task Task, ok bool) {
	if len(command) == 0 || !IsID(command[len(command)-1]) {
		return task, false
	}
	pidFile := valueOf(command, "--pid-file")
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

// IsRuntimeInit reports whether a command line is that with which runc runs itself to set up a container.
func IsRuntimeInit(command program.Command) bool { return len(command) == 2 && command[1] == "init" }

// IsEngine reports whether a program is Docker's daemon.
func IsEngine(n *program.Names) bool { return n.File() == "dockerd" || n.Name == "dockerd" }

// IsShim reports whether a program is what containerd leaves above each container.
func IsShim(n *program.Names) bool { return strings.HasPrefix(n.File(), "containerd-shim") }

// IsMonitor reports whether a program is what Podman leaves above each container.
func IsMonitor(n *program.Names) bool { return n.File() == "conmon" }

// MonitoredName returns the name of a monitor's container, or "".
func MonitoredName(command program.Command) string { return nameOrNothing(valueOf(command, "-n")) }

func valueOf(command program.Command, flag string) string {
	if at := slices.Index(command, flag); at >= 0 && at+1 < len(command) {
		return command[at+1]
	}
	return ""
}
