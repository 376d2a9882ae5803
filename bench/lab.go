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
)

// A lab is what the benchmarks share.
type lab struct {
	options
	ctx context.Context
	// bin holds loops and this program; scratch is removed at the end.
	bin, scratch string
	// binary is the brood that is measured.
	binary string
	// cgroup holds the job that is being measured, and nothing else.
	cgroup cgroup
	// turn is the number of the round.
	turn int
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
	args := []string{unshare, "--pid", "--kill-child", "--mount-proc", "sh", "-c", `trap : INT; "$@"; exit`, "sh", self}
	return syscall.Exec(unshare, append(args, os.Args[1:]...), append(os.Environ(), entered+"=1"))
}

func openLab(ctx context.Context, o options) (*lab, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	bin := filepath.Dir(self)
	l := &lab{options: o, ctx: ctx, bin: bin, binary: filepath.Join(bin, "brood")}
	if l.scratch, err = os.MkdirTemp("", "brood-bench-"); err != nil {
		return nil, err
	}
	if l.cgroup, err = newCgroup(); err != nil {
		return nil, errors.Join(err, os.Remove(l.scratch))
	}
	return l, nil
}

func (l *lab) close() error { return errors.Join(l.cgroup.remove(), os.RemoveAll(l.scratch)) }

func (l *lab) file(name string) string { return filepath.Join(l.scratch, name) }

func (l *lab) brood(args ...string) []string {
	return append([]string{l.binary}, args...)
}

func (l *lab) loops(kind string, n int) []string {
	return []string{filepath.Join(l.bin, "loops"), kind, strconv.Itoa(n)}
}

// sized returns a count, or less of it under -shrink.
func (l *lab) sized(n int) int { return max(1, n/l.shrink) }

// command keeps what a program writes in scratch, and brood away from any
// agent that the machine may have.
func (l *lab) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(l.ctx, args[0], args[1:]...)
	cmd.Env = append(os.Environ(), "BROOD_SOCKET="+l.file("no-agent"),
		"TMPDIR="+l.scratch, "XDG_CONFIG_HOME="+l.scratch, "XDG_CACHE_HOME="+l.scratch)
	return cmd
}

// isolated is like command, for a program that must be alone in a PID
// namespace with what it starts. It keeps the PID that Start gives it.
func (l *lab) isolated(args ...string) *exec.Cmd {
	cmd := l.command(append([]string{"unshare", "--mount-proc"}, args...)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWPID}
	return cmd
}

// inTurn runs the steps of a round, starting one later in each round so that
// no tool is always first.
func (l *lab) inTurn(steps ...func() error) error {
	first := l.turn % len(steps)
	return inOrder(slices.Concat(steps[first:], steps[:first]))
}

// inOrder stops at the first step that fails.
func inOrder(steps []func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// timed runs a command to its end, and returns its output and how long it took.
func (l *lab) timed(args ...string) ([]byte, time.Duration, error) {
	var stdout, stderr bytes.Buffer
	cmd := l.command(args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return nil, 0, fmt.Errorf("run %s: %w\n%s", args[0], err, &stderr)
	}
	return stdout.Bytes(), time.Since(start), nil
}

// await checks a condition at intervals until it holds or fails.
func await(what string, interval time.Duration, holds func() (bool, error)) error {
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(interval) {
		if done, err := holds(); err != nil {
			return fmt.Errorf("wait for %s: %w", what, err)
		} else if done {
			return nil
		}
	}
	return fmt.Errorf("wait for %s: timed out", what)
}
