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

// A trial is one run of a job, alone or under a tool that starts it. The job first waits
// at a barrier, so that the tool's start-up can be measured apart from the work.
type trial struct {
	// tool is the start of a command line, which job completes.
	tool, job []string
	// isolate gives the tool a PID namespace of its own.
	isolate bool
	// setUp, if set, is a shell command that the job runs before the barrier.
	setUp string
	// atBarrier, if set, runs while the job waits. It is a part of the measured time.
	atBarrier func() error
	// sample, if set, is called with the tool's PID at intervals until the tool ends.
	sample   func(pid int)
	interval time.Duration
	// after, if set, runs when the tool has ended, while what the job left behind still runs.
	after func() error
}

// A measurement covers the time from the job's arrival at the barrier to the tool's end.
type measurement struct {
	usage
	// startUp is the tool's CPU time before the barrier.
	startUp      time.Duration
	wall, jobCPU time.Duration
	// programs is the number of BPF programs that the tool held.
	programs int
}

// ownWithStartUp is the CPU time of the tool's process, with its start-up.
func (m measurement) ownWithStartUp() time.Duration { return m.startUp + m.own }

// barrierScript moves itself into the cgroup ($0), runs the set-up ($1), prints a line, and
// waits for a line of input before it executes the job.
const barrierScript = `echo 0 >"$0" && eval "$1" </dev/null >&2 && shift &&
	echo && read -r _ && exec "$@" </dev/null >&2`

func (e *env) run(t trial) (m measurement, err error) {
	args := slices.Concat(t.tool, []string{"/bin/sh", "-c", barrierScript, e.cgroup.file("cgroup.procs"), t.setUp}, t.job)
	cmd, log, err := e.loggedCommand(args, t.isolate)
	if err != nil {
		return m, err
	}
	defer log.Close()
	release, awaitBarrier, err := startPiped(cmd)
	if err != nil {
		return m, err
	}
	err = awaitBarrier()
	if err == nil {
		m, err = e.measure(t, cmd.Process.Pid, release)
	}
	release.Close()
	if err == nil && t.after != nil {
		err = t.after()
	}
	err = errors.Join(err, cmd.Wait(), e.cgroup.killAll())
	if err != nil {
		output, _ := os.ReadFile(log.Name())
		return m, fmt.Errorf("run %s with %v: %w\n%s", t.job[0], t.tool, err, output)
	}
	return m, nil
}

// shellQuote quotes s for a trial's setUp.
func shellQuote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }

// startPiped starts a command. It returns its input, and a function that waits for its first
// line of output.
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

// measure releases the job from the barrier, and waits for the end of the tool with this PID.
func (e *env) measure(t trial, pid int, release io.Writer) (m measurement, err error) {
	meter, err := newMeter(pid)
	if err != nil {
		return m, err
	}
	defer meter.close()
	before, err1 := meter.read()
	jobBefore, err2 := e.cgroup.cpu()
	if err := errors.Join(err1, err2); err != nil {
		return m, err
	}

	start := time.Now()
	if t.atBarrier != nil {
		if err := t.atBarrier(); err != nil {
			return m, err
		}
	}
	if _, err := io.WriteString(release, "\n"); err != nil {
		return m, fmt.Errorf("release the job: %w", err)
	}
	if err := t.awaitEnd(pid); err != nil {
		return m, err
	}
	wall := time.Since(start)

	after, err1 := meter.read()
	jobAfter, err2 := e.cgroup.cpu()
	return measurement{
		usage: after.since(before), startUp: before.own,
		wall: wall, jobCPU: jobAfter - jobBefore, programs: len(meter.programs),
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
