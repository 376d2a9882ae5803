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
	"time"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/linux/child"
	"github.com/brood/brood/internal/track/model"
)

// StartError says that the command could not be started.
type StartError struct {
	Name string
	Err  error
}

// Status returns 127 for a command that does not exist and otherwise 126, as env(1) does.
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

// findProgram searches $PATH as execvp does. exec.LookPath differs: it refuses relative entries, and reports a file
// that cannot be executed as missing.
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

// command is a child of brood's that has not been collected yet, so its PID cannot be reused.
type command struct {
	pid      int
	forkedAt time.Time
}

func launch(ctx context.Context, c collector, spec model.Spec, path string, argv []string) (command, error) {
	var cmd command
	try := func(program string, argv []string) error {
		return c.Launch(ctx, spec, func() (pid int, err error) {
			defer enableHugePages()()
			// os/exec would first clone a child to probe for pidfds, and that child would become the job's root.
			// Descriptors above 2 that brood has inherited stay open.
			attr := &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}}
			cmd.forkedAt = time.Now()
			cmd.pid, err = syscall.ForkExec(program, argv, attr)
			if err != nil {
				return 0, &StartError{path, err}
			}
			return cmd.pid, nil
		})
	}
	err := try(path, argv)
	if errors.Is(err, unix.ENOEXEC) { // It is a script without a #! line.
		err = try("/bin/sh", append([]string{"/bin/sh", path}, argv[1:]...))
	}
	if cmd.pid > 0 {
		return cmd, nil // The command is running, whatever else went wrong.
	}
	return cmd, err
}

// watchExit returns a channel that is closed when the command has exited. The command remains a zombie.
func (c command) watchExit() <-chan struct{} {
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		if actsAsInit() {
			collectOrphans(c.pid)
		}
		_, _, _ = child.Wait(c.pid, unix.WNOWAIT) // collect gets the same error, and reports it.
	}()
	return exited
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

// actsAsInit reports whether brood has to collect orphans, as the first process of a container. Under polling it
// does not, because the poller collects them to read their statuses.
func actsAsInit() bool { return os.Getpid() == 1 && !child.IsSubreaper() }

// collectOrphans collects brood's children until the given one has exited, or until none is left.
func collectOrphans(until int) {
	for {
		pid, _, err := child.WaitAny(unix.WNOWAIT)
		if err != nil || pid == until {
			return
		}
		_, _, _ = child.Wait(pid, unix.WNOHANG)
	}
}
