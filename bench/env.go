package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/testkit/chromium"
)

// An env is the environment in which the benchmarks run. Each round gets a copy.
type env struct {
	options
	ctx context.Context
	// bin is the directory of this program and of loops.
	bin string
	// scratch is a directory that is removed at the end.
	scratch string
	// binary is the brood that is measured.
	binary string
	// cgroup holds the job that is being measured, and nothing else.
	cgroup cgroup
	// round is the number of the round, from 0.
	round int
	// sites serves the pages for browser jobs until the round ends.
	sites *chromium.Sites
}

// enterNamespaces starts this program again in PID and mount namespaces of its
// own. There /proc shows only the benchmark, a mount is private, and no process
// can outlive the run. The shell is an init that collects orphans.
func enterNamespaces() error {
	const entered = "BROOD_BENCH_IN_NAMESPACES"
	if os.Getenv(entered) != "" && os.Getppid() == 1 {
		return nil
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	unshare, err := exec.LookPath("unshare")
	if err != nil {
		return err
	}
	pidLimit, err := os.ReadFile("/proc/sys/kernel/pid_max")
	if err != nil {
		return err
	}
	variables := append(os.Environ(), entered+"=1", hostPIDLimit+"="+string(pidLimit))
	args := []string{unshare, "--pid", "--kill-child", "--mount-proc", "sh", "-c", `trap : INT; "$@"; exit`, "sh", self}
	return syscall.Exec(unshare, append(args, os.Args[1:]...), variables)
}

func newEnv(ctx context.Context, o options) (*env, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	bin := filepath.Dir(self)
	e := &env{options: o, ctx: ctx, bin: bin, binary: filepath.Join(bin, "brood")}
	if e.scratch, err = os.MkdirTemp("", "brood-bench-"); err != nil {
		return nil, err
	}
	if e.cgroup, err = newCgroup(); err != nil {
		return nil, errors.Join(err, os.Remove(e.scratch))
	}
	return e, nil
}

func (e *env) close() error { return errors.Join(e.cgroup.remove(), os.RemoveAll(e.scratch)) }

func (e *env) file(name string) string { return filepath.Join(e.scratch, name) }

func (e *env) brood(args ...string) []string {
	return append([]string{e.binary}, args...)
}

// loops returns the command line of one of the workloads in work/loops.c.
func (e *env) loops(kind string, n int) []string {
	return []string{filepath.Join(e.bin, "loops"), kind, strconv.Itoa(n)}
}

// sized divides an amount of work by the factor of -shrink.
func (e *env) sized(n int) int { return max(1, n/e.shrink) }

// command prepares a program so that it writes only into the scratch directory, and
// so that brood finds no agent of the machine's.
func (e *env) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(e.ctx, args[0], args[1:]...)
	cmd.Env = append(os.Environ(), "BROOD_SOCKET="+e.file("no-agent"),
		"TMPDIR="+e.scratch, "XDG_CONFIG_HOME="+e.scratch, "XDG_CACHE_HOME="+e.scratch)
	return cmd
}

// loggedCommand is like command, and also sends the standard error to a new file, which
// the caller must close. With isolate, the program is alone with its descendants in a
// new PID namespace. It still has the PID that Start reports.
func (e *env) loggedCommand(args []string, isolate bool) (*exec.Cmd, *os.File, error) {
	log, err := os.CreateTemp(e.scratch, "log")
	if err != nil {
		return nil, nil, err
	}
	cmd := e.command(args...)
	if isolate {
		cmd = e.command(append([]string{"unshare", "--mount-proc"}, args...)...)
		cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWPID}
	}
	cmd.Stderr = log
	return cmd, log, nil
}

// runRotated runs the steps of a round. Each round begins one step later than the one
// before, so that no tool is always first.
func (e *env) runRotated(steps ...func() error) error {
	first := e.round % len(steps)
	return runInOrder(slices.Concat(steps[first:], steps[:first]))
}

// runInOrder stops at the first step that fails.
func runInOrder(steps []func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// timed runs a command to its end, and returns its output and how long it took.
func (e *env) timed(args ...string) ([]byte, time.Duration, error) {
	var stdout, stderr bytes.Buffer
	cmd := e.command(args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return nil, 0, fmt.Errorf("run %s: %w\n%s%.4000s", args[0], err, &stderr, &stdout)
	}
	return stdout.Bytes(), time.Since(start), nil
}

// execute is like timed, for a command whose output and time do not matter.
func (e *env) execute(args ...string) error {
	_, _, err := e.timed(args...)
	return err
}

// await polls a condition until it holds, returns an error, or 30 seconds have passed.
func await(what string, interval time.Duration, holds func() (bool, error)) error {
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(interval) {
		done, err := holds()
		if err != nil {
			return fmt.Errorf("wait for %s: %w", what, err)
		}
		if done {
			return nil
		}
	}
	return fmt.Errorf("wait for %s: timed out", what)
}
