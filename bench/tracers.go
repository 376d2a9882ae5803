package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// A tracer runs beside a job. Each peer that can do so is filtered in the
// kernel to the job's cgroup, and writes a line for each exit to a file.
type tracer struct {
	name string
	args []string
	// exit matches a line of output that reports an exit.
	exit *regexp.Regexp
	// ready, if set, is in the fdinfo of a descriptor that it opens late in its start-up.
	ready        string
	needsTracefs bool
	isolate      bool
}

const epollTarget = "tfd:"

func (l *lab) exitsnoop() tracer {
	return tracer{
		name: "exitsnoop", args: []string{"/usr/sbin/exitsnoop", "--cgroup", string(l.cgroup)},
		exit: regexp.MustCompile(`(?m)\s\d+\s+\d+\s+\d+ +\d+\.\d\d `), ready: epollTarget, needsTracefs: true,
	}
}

func (l *lab) bpftrace() tracer {
	program := fmt.Sprintf(`tracepoint:sched:sched_process_exit /cgroup == cgroupid(%q) && pid == tid/ `+
		`{ printf("exit %%d %%s\n", pid, comm); }`, l.cgroup)
	return tracer{
		name: "bpftrace", args: []string{"bpftrace", "-B", "full", "-e", program},
		exit: regexp.MustCompile(`(?m)^exit `), ready: epollTarget, needsTracefs: true,
	}
}

// forkstat cannot be filtered, so it may run only in a guest.
func forkstat() (tracer, error) {
	if !insideGuest() {
		return tracer{}, errors.New("forkstat would see the whole machine; it runs only in a guest")
	}
	return tracer{
		name: "forkstat", args: []string{"forkstat", "-e", "fork,exec,exit"},
		exit: regexp.MustCompile(`(?m)^\S+ exit `),
	}, nil
}

// mountTracefs changes only the benchmark's own mount namespace.
func mountTracefs() error {
	const dir = "/sys/kernel/tracing"
	if _, err := os.Stat(dir + "/events"); err == nil {
		return nil
	}
	if err := unix.Mount("tracefs", dir, "tracefs", 0, ""); err != nil {
		return fmt.Errorf("mount tracefs: %w", err)
	}
	return nil
}

// traced is what a tracer used from the start of the work to its own end.
type traced struct {
	outcome
	// working leaves out what it took to stop.
	working usage
	peakRSS uint64
	exits   int
}

// beside starts a tracer, does the work once it is ready, and stops it.
func (l *lab) beside(t tracer, work func() error) (result traced, err error) {
	if t.needsTracefs {
		if err := mountTracefs(); err != nil {
			return result, err
		}
	}
	cmd := l.command(t.args...)
	if t.isolate {
		cmd = l.isolated(t.args...)
	}
	log, err := os.CreateTemp(l.scratch, "log")
	if err != nil {
		return result, err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return result, err
	}
	if result, err = t.follow(cmd.Process, work); err != nil {
		_ = cmd.Process.Kill() // it may have ended
	}
	err = errors.Join(err, cmd.Wait())
	output, readErr := os.ReadFile(log.Name())
	if err = errors.Join(err, readErr); err != nil {
		return result, fmt.Errorf("beside %s: %w\n%.2000s", t.name, err, output)
	}
	if t.exit != nil {
		result.exits = len(t.exit.FindAllIndex(output, -1))
	}
	return result, nil
}

func (t tracer) follow(process *os.Process, work func() error) (result traced, err error) {
	if err := t.awaitRest(process.Pid); err != nil {
		return result, err
	}
	m, err := newMeter(process.Pid)
	if err != nil {
		return result, err
	}
	defer m.close()
	before, err := m.read()
	if err != nil {
		return result, err
	}
	start := time.Now()
	if err := work(); err != nil {
		return result, err
	}
	done, err := m.read()
	result.wall, result.working = time.Since(start), done.since(before)
	if err := errors.Join(err, t.awaitRest(process.Pid)); err != nil {
		return result, err
	}
	if result.peakRSS, err = peakRSS(process.Pid); err != nil {
		return result, err
	}
	if err := process.Signal(os.Interrupt); err != nil {
		return result, err
	}
	if _, err := hasEnded(process.Pid, 0); err != nil {
		return result, err
	}
	after, err := m.read()
	result.usage, result.startUp, result.programs = after.since(before), before.own, len(m.programs)
	return result, err
}

// awaitRest returns when a tracer has started up and has nothing left to do.
// What it prints cannot tell, as it buffers that.
func (t tracer) awaitRest(pid int) error {
	const interval = 150 * time.Millisecond
	last := -interval
	return await(t.name+" to come to rest", interval, func() (bool, error) {
		if ended, err := hasEnded(pid, unix.WNOHANG); ended || err != nil {
			return false, errors.Join(err, errors.New("it ended early"))
		}
		ready := t.ready == "" || slices.ContainsFunc(descriptorInfos(pid), func(info []byte) bool {
			return bytes.Contains(info, []byte(t.ready))
		})
		now, err := cpuTime(pid)
		resting := now-last < interval/50
		last = now
		return ready && resting, err
	})
}
