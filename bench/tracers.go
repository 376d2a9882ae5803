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

	"github.com/brood/brood/internal/testkit/guest"
)

// A tracer is a tool that runs beside a job, and prints a line for each exit. Those that can
// are filtered in the kernel to the job's cgroup.
type tracer struct {
	name string
	args []string
	// exit matches a line of output that reports an exit.
	exit *regexp.Regexp
	// ready, if set, is text in the fdinfo of a descriptor that it opens late in its start-up.
	ready        string
	needsTracefs bool
	// isolate gives it a PID namespace of its own.
	isolate bool
}

// epollTarget is in the fdinfo of an epoll descriptor that watches something.
const epollTarget = "tfd:"

func (e *env) exitsnoop() tracer {
	return tracer{
		name: "exitsnoop", args: []string{"/usr/sbin/exitsnoop", "--cgroup", string(e.cgroup)},
		exit: regexp.MustCompile(`(?m)\s\d+\s+\d+\s+\d+ +\d+\.\d\d `), ready: epollTarget, needsTracefs: true,
	}
}

func (e *env) bpftrace() tracer {
	program := fmt.Sprintf(`tracepoint:sched:sched_process_exit /cgroup == cgroupid(%q) && pid == tid/ `+
		`{ printf("exit %%d %%s\n", pid, comm); }`, e.cgroup)
	return tracer{
		name: "bpftrace", args: []string{"bpftrace", "-B", "full", "-e", program},
		exit: regexp.MustCompile(`(?m)^exit `), ready: epollTarget, needsTracefs: true,
	}
}

// forkstat cannot be filtered, so it may run only in a guest.
func forkstat() (tracer, error) {
	if !guest.Inside() {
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

// tracerResult is what a tracer used from the start of the work to its own end.
type tracerResult struct {
	measurement
	// working is its usage during the work alone, without the cost of stopping.
	working usage
	peakRSS uint64
	exits   int
}

// withTracer starts a tracer, does the work once it is ready, and stops it.
func (e *env) withTracer(t tracer, work func() error) (result tracerResult, err error) {
	if t.needsTracefs {
		if err := mountTracefs(); err != nil {
			return result, err
		}
	}
	cmd, log, err := e.loggedCommand(t.args, t.isolate)
	if err != nil {
		return result, err
	}
	defer log.Close()
	cmd.Stdout = log
	if err := cmd.Start(); err != nil {
		return result, err
	}
	result, err = t.measure(cmd.Process, work)
	if err != nil {
		_ = cmd.Process.Kill() // It may have ended already.
	}
	err = errors.Join(err, cmd.Wait())
	output, readErr := os.ReadFile(log.Name())
	if err := errors.Join(err, readErr); err != nil {
		return result, fmt.Errorf("with %s: %w\n%.2000s", t.name, err, output)
	}
	if t.exit != nil {
		result.exits = len(t.exit.FindAllIndex(output, -1))
	}
	return result, nil
}

// measure does the work, interrupts the tracer, and leaves its process to be waited for.
func (t tracer) measure(process *os.Process, work func() error) (result tracerResult, err error) {
	if err := t.awaitIdle(process.Pid); err != nil {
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
	result.wall = time.Since(start)
	result.working = done.since(before)
	if err := errors.Join(err, t.awaitIdle(process.Pid)); err != nil {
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
	result.usage = after.since(before)
	result.startUp = before.own
	return result, err
}

// awaitIdle returns when a tracer has started up and uses almost no CPU. Its output cannot
// show that, because it is buffered.
func (t tracer) awaitIdle(pid int) error {
	const interval = 150 * time.Millisecond
	last := -interval
	return await(t.name+" to be idle", interval, func() (bool, error) {
		if ended, err := hasEnded(pid, unix.WNOHANG); ended || err != nil {
			return false, errors.Join(err, errors.New("it ended early"))
		}
		ready := t.ready == "" || slices.ContainsFunc(descriptorInfos(pid), func(info []byte) bool {
			return bytes.Contains(info, []byte(t.ready))
		})
		now, err := cpuTime(pid)
		isIdle := now-last < interval/50
		last = now
		return ready && isIdle, err
	})
}
