package mix

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// These must match testdata/scenario/actor.c.
const (
	commandSize = 64
	segments    = 4
	blockBytes  = 512 << 10
)

const (
	maxActors     = 6
	answerTimeout = time.Minute
)

// tree is an actor and its forks. They have numbers, and the first is 0.
type tree struct {
	cmd      *exec.Cmd
	answers  *os.File
	commands []*os.File
	// actors has nil for a number that is not in use.
	actors [maxActors]*actor
}

type actor struct {
	pid int
	// segments has the shared memory that it maps. Its forks point to the same sizes, in blocks.
	segments [segments]*int
}

// start starts the first actor, in a cgroup unless that is empty.
func (t *tree) start(ctx context.Context, scenario, dir, cgroup string) (pid int, err error) {
	t.cmd = exec.CommandContext(ctx, scenario, "actor", "0")
	t.cmd.Dir, t.cmd.Stderr = dir, os.Stderr
	defer func() {
		for _, end := range t.cmd.ExtraFiles {
			end.Close()
		}
	}()
	for i := range 1 + maxActors {
		r, w, err := os.Pipe()
		if err != nil {
			return 0, err
		}
		if i == 0 {
			t.answers = r
			t.cmd.ExtraFiles = append(t.cmd.ExtraFiles, w)
		} else {
			t.commands = append(t.commands, w)
			t.cmd.ExtraFiles = append(t.cmd.ExtraFiles, r)
		}
	}
	if cgroup != "" {
		group, err := os.Open(cgroup)
		if err != nil {
			return 0, err
		}
		defer group.Close()
		t.cmd.SysProcAttr = &syscall.SysProcAttr{UseCgroupFD: true, CgroupFD: int(group.Fd())}
	}
	if err := t.cmd.Start(); err != nil {
		return 0, err
	}
	pid, err = t.awaitAnswer()
	t.actors[0] = &actor{pid: pid}
	return pid, err
}

func (t *tree) send(number int, command string) error {
	padded := make([]byte, commandSize)
	copy(padded, command)
	_, err := t.commands[number].Write(padded)
	return err
}

// awaitAnswer returns the PID of an actor that has finished a command.
func (t *tree) awaitAnswer() (int, error) {
	var pid int32
	err := errors.Join(
		t.answers.SetReadDeadline(time.Now().Add(answerTimeout)), binary.Read(t.answers, binary.NativeEndian, &pid),
	)
	return int(pid), err
}

// end has an actor exit, or kills it. It returns once the kernel has freed the actor's memory.
func (t *tree) end(number int, kill bool) error {
	fd, err := unix.PidfdOpen(t.actors[number].pid, 0)
	if err != nil {
		return fmt.Errorf("open actor %d: %w", number, err)
	}
	defer unix.Close(fd)
	t.actors[number] = nil
	if kill {
		err = unix.PidfdSendSignal(fd, unix.SIGKILL, nil, 0)
	} else {
		err = t.send(number, "exit")
	}
	for ready := 0; err == nil && ready <= 0; {
		ready, err = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, int(answerTimeout.Milliseconds()))
		if errors.Is(err, unix.EINTR) {
			err = nil
		} else if ready == 0 {
			err = fmt.Errorf("actor %d does not end", number)
		}
	}
	return err
}

func (t *tree) close() (err error) {
	for number, a := range t.actors {
		if a != nil && a.pid > 0 {
			err = errors.Join(err, t.end(number, true))
		}
	}
	for _, file := range append(t.commands, t.answers) {
		_ = file.Close() // It may never have been opened.
	}
	if t.cmd != nil && t.cmd.Process != nil {
		_ = t.cmd.Wait() // It was killed.
	}
	return err
}
