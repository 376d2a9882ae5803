package run

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/linux/child"
	"github.com/brood/brood/internal/track/model"
)

// StartError says that the command could not be started.
type StartError struct {
	Name string
	Err  error
}

// Status is 127 for a command that does not exist and otherwise 126, as from env.
func (e *StartError) Status() int {
	if errors.Is(e.Err, fs.ErrNotExist) {
		return 127
	}
	return 126
}

func (e *StartError) Unwrap() error { return e.Err }

func (e *StartError) Error() string {
	info, statErr := os.Stat(e.Name)
	hint := ""
	switch missing := errors.Is(e.Err, fs.ErrNotExist); {
	case missing && !strings.Contains(e.Name, "/"):
		return fmt.Sprintf("run %q: command not found; check the name and $PATH", e.Name)
	case missing && statErr == nil:
		hint = "; the interpreter on its #! line is missing, or that line ends in a carriage return"
	case missing:
		hint = "; check the path"
	case statErr == nil && info.IsDir():
		hint = "; it is a directory"
	case errors.Is(e.Err, fs.ErrPermission):
		hint = "; make it executable with chmod +x"
	}
	return fmt.Sprintf("run %q: %v%s", e.Name, e.Err, hint)
}

// findProgram searches as execvp does. exec.LookPath differs: it refuses
// relative entries, and takes a file that cannot be run for a missing one.
func findProgram(name string) (string, error) {
	if strings.Contains(name, "/") {
		if err := executable(name); err != nil {
			return "", &StartError{name, err}
		}
		return name, nil
	}
	search, ok := os.LookupEnv("PATH")
	if !ok {
		search = "/bin:/usr/bin"
	}
	failure := &StartError{name, unix.ENOENT}
	for dir := range strings.SplitSeq(search, ":") {
		if name == "" {
			break
		}
		path := filepath.Clean(dir) + "/" + name
		err := executable(path)
		if err == nil {
			return path, nil
		}
		if _, statErr := os.Stat(path); statErr == nil {
			failure = &StartError{path, err}
		}
	}
	return "", failure
}

func executable(path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return unix.EACCES
	}
	return unix.Faccessat(unix.AT_FDCWD, path, unix.X_OK, unix.AT_EACCESS)
}

// command is a child of brood's that has not been collected, so that its PID
// can name no other process.
type command struct{ pid int }

func launch(ctx context.Context, c collector, spec model.Spec, path string, argv []string) (command, error) {
	var cmd command
	try := func(program string, argv []string) error {
		return c.Launch(ctx, spec, func() (pid int, err error) {
			defer allowHugePages()()
			// Not os/exec, which would first clone a child to probe for pidfds.
			// Descriptors above 2 that brood inherited stay open.
			cmd.pid, err = syscall.ForkExec(program, argv, &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}})
			if err != nil {
				return 0, &StartError{path, err}
			}
			return cmd.pid, nil
		})
	}
	err := try(path, argv)
	if errors.Is(err, unix.ENOEXEC) { // a script without #!
		err = try("/bin/sh", append([]string{"/bin/sh", path}, argv[1:]...))
	}
	if cmd.pid > 0 {
		return cmd, nil // it runs, whatever else went wrong
	}
	return cmd, err
}

// ended is closed when the command has ended. That leaves it a zombie.
func (c command) ended() <-chan struct{} {
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		if actsAsInit() {
			collectOrphans(c.pid)
		}
		_, _, _ = child.Wait(c.pid, unix.WNOWAIT) // collect meets the error again
	}()
	return ended
}

func (c command) collect() (syscall.WaitStatus, error) {
	_, status, err := child.Wait(c.pid, 0)
	if err != nil {
		return 0, fmt.Errorf("wait for the command: %w", err)
	}
	if actsAsInit() {
		go collectOrphans(0)
	}
	return status, nil
}

// actsAsInit is true as a container's first process, unless polling has made
// brood a subreaper: then the poller collects, and wants the statuses.
func actsAsInit() bool { return os.Getpid() == 1 && !child.IsSubreaper() }

// collectOrphans returns when the given child has ended, or none is left.
func collectOrphans(until int) {
	for {
		pid, _, err := child.WaitAny(unix.WNOWAIT)
		if err != nil || pid == until {
			return
		}
		_, _, _ = child.Wait(pid, unix.WNOHANG)
	}
}
