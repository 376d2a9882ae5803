package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// A trial is one run of a job, alone or under a tool that starts it.
type trial struct {
	// tool is the start of a command line, which job completes.
	tool, job []string
	// isolate gives the tool a PID namespace of its own.
	isolate bool
	// setUp, if set, is a shell command that the job runs before its gate.
	setUp string
	// hold, if set, runs while the job waits at its gate. Its time counts.
	hold func() error
	// sample, if set, is called with the tool's PID at intervals until that ends.
	sample   func(pid int)
	interval time.Duration
	// after, if set, runs when the tool has ended, while what the job left behind still runs.
	after func() error
}

// An outcome is counted from the job's start to the tool's end.
type outcome struct {
	usage
	// startUp is the tool's CPU time before that.
	startUp      time.Duration
	wall, jobCPU time.Duration
	programs     int
}

// ownInAll is the CPU time of the tool's process, with its start-up.
func (o outcome) ownInAll() time.Duration { return o.startUp + o.own }

// gate moves a job into the cgroup, runs its set-up and holds it, so that the
// tool can be read when it has started up and the work has not.
const gate = `echo 0 >"$0" && eval "$1" </dev/null >&2 && shift && echo && read -r _ && exec "$@" </dev/null >&2`

func (l *lab) run(t trial) (o outcome, err error) {
	args := slices.Concat(t.tool, []string{"/bin/sh", "-c", gate, l.cgroup.file("cgroup.procs"), t.setUp}, t.job)
	cmd := l.command(args...)
	if t.isolate {
		cmd = l.isolated(args...)
	}
	log, err := os.CreateTemp(l.scratch, "log")
	if err != nil {
		return o, err
	}
	defer log.Close()
	cmd.Stderr = log
	release, arrived, err := startPiped(cmd)
	if err != nil {
		return o, err
	}
	if err = arrived(); err == nil {
		o, err = l.follow(t, cmd.Process.Pid, release)
	}
	release.Close()
	if err == nil && t.after != nil {
		err = t.after()
	}
	if err = errors.Join(err, cmd.Wait(), l.cgroup.clear()); err != nil {
		output, _ := os.ReadFile(log.Name())
		return o, fmt.Errorf("run %s with %v: %w\n%s", t.job[0], t.tool, err, output)
	}
	return o, nil
}

// shellWord quotes s for a trial's setUp.
func shellWord(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }

// startPiped returns a started command's input, and a function that waits for
// its first line of output.
func startPiped(cmd *exec.Cmd) (io.WriteCloser, func() error, error) {
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, nil, err
	}
	return stdin, func() error {
		if _, err := bufio.NewReader(stdout).ReadString('\n'); err != nil {
			return fmt.Errorf("wait for the job to start: %w", err)
		}
		return nil
	}, cmd.Start()
}

func (l *lab) follow(t trial, pid int, release io.Writer) (o outcome, err error) {
	m, err := newMeter(pid)
	if err != nil {
		return o, err
	}
	defer m.close()
	before, err1 := m.read()
	jobBefore, err2 := l.cgroup.cpu()
	if err := errors.Join(err1, err2); err != nil {
		return o, err
	}

	start := time.Now()
	if t.hold != nil {
		if err := t.hold(); err != nil {
			return o, err
		}
	}
	if _, err := io.WriteString(release, "\n"); err != nil {
		return o, fmt.Errorf("release the job: %w", err)
	}
	if err := t.awaitEnd(pid); err != nil {
		return o, err
	}
	wall := time.Since(start)

	after, err1 := m.read()
	jobAfter, err2 := l.cgroup.cpu()
	return outcome{
		usage: after.since(before), startUp: before.own,
		wall: wall, jobCPU: jobAfter - jobBefore, programs: len(m.programs),
	}, errors.Join(err1, err2)
}

func (t trial) awaitEnd(pid int) error {
	if t.sample == nil {
		_, err := hasEnded(pid, 0)
		return err
	}
	for ; ; time.Sleep(t.interval) {
		if ended, err := hasEnded(pid, unix.WNOHANG); ended || err != nil {
			return err
		}
		t.sample(pid)
	}
}
