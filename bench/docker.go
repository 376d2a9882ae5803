package main

import (
	"errors"
	"net"
	"os"
	"time"

	"github.com/brood/brood/internal/report"
)

// These benchmarks measure what a job without Docker pays for the counting of containers. brood follows Docker's
// socket with a function hook, which not every machine allows, and a guest does. Where it is refused, a tracepoint
// takes its place, which runs about as often.

// withoutContainers makes brood attach no hook for Docker, as long as there is no socket of Docker's.
const withoutContainers = "--containers=false"

// withDockerHost does the work while $DOCKER_HOST names a socket. If it exists, nobody listens on it, but brood takes
// it as a sign that Docker is installed.
func (e *env) withDockerHost(exists bool, work func() error) func() error {
	return func() error {
		path := e.file("docker.sock")
		if exists {
			listener, err := net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: path})
			if err != nil {
				return err
			}
			listener.SetUnlinkOnClose(false)
			defer os.Remove(path)
			if err := listener.Close(); err != nil {
				return err
			}
		}
		defer os.Unsetenv("DOCKER_HOST")
		if err := os.Setenv("DOCKER_HOST", "unix://"+path); err != nil {
			return err
		}
		return work()
	}
}

// dockerCost adds up the cost on the Chromium job. That is far below the job's own spread, so its parts are measured
// apart: the start-up, the number of the hooks' runs, and the time of one run.
func dockerCost(e *env) ([]figure, error) {
	job, err := e.visitPages(e.sized(20))
	if err != nil {
		return nil, err
	}
	var m measurement
	err = withStats(e.withDockerHost(true, func() (err error) {
		m, err = e.underBrood(trial{job: job})
		return err
	}))
	if err != nil {
		return nil, err
	}
	start, startErr := e.dockerStartCPU()
	const messages = 500_000
	loop, loopErr := e.dockerSocketLoop(messages)
	if err := errors.Join(startErr, loopErr); err != nil {
		return nil, err
	}
	if m.socketRuns == 0 {
		return nil, errors.New("no hook on sockets has run")
	}
	inHooks := time.Duration(float64(loop.added()) / float64(e.sized(messages)) * float64(m.socketRuns))
	return []figure{
		millis("the job's CPU", m.jobCPU),
		millis("more CPU at brood's start and stop", start.added()),
		count("runs of the hooks on sockets", int(m.socketRuns)),
		timePerItem("one run, with the kernel's call", loop.added(), uint64(e.sized(messages)), time.Nanosecond),
		percent("counting containers, of the job's CPU", start.added()+inHooks, m.jobCPU).under(0.1),
	}, nil
}

// dockerTimes is a time with no hook for Docker, and with brood's defaults on a host that has Docker.
type dockerTimes struct{ without, with time.Duration }

func (t dockerTimes) added() time.Duration { return max(t.with-t.without, 0) }

func (e *env) dockerStartCPU() (t dockerTimes, err error) {
	err = e.runRotated(
		e.withDockerHost(false, e.fastest(e.brood("run", "--source", "bpf", withoutContainers, "--", "true"), &t.without)),
		e.withDockerHost(true, e.fastest(e.brood("run", "--source", "bpf", "--", "true"), &t.with)),
	)
	return t, err
}

// dockerSocketLoop times messages on a socket that is not Docker's, while brood tracks an idle job.
func (e *env) dockerSocketLoop(messages int) (t dockerTimes, err error) {
	beside := func(into *time.Duration, flags ...string) func() error {
		return func() error {
			idle := trial{job: []string{"true"}, atBarrier: e.fastest(e.loops("sockets", messages), into)}
			_, err := e.underBrood(idle, flags...)
			return err
		}
	}
	err = e.runRotated(
		e.withDockerHost(false, beside(&t.without, withoutContainers)), e.withDockerHost(true, beside(&t.with)),
	)
	return t, err
}

// needFunctionHook keeps a guest's figures from being those of the tracepoint.
func (e *env) needFunctionHook() error {
	_, r, err := e.underBroodReport(trial{job: []string{"true"}})
	if err == nil && r.Job.ContainerTracking != report.Followed {
		err = errors.New("the function hook was not attached")
	}
	return err
}

func otherSockets(e *env) ([]figure, error) {
	t, err := e.dockerSocketLoop(20_000)
	return []figure{
		millis("the loop's CPU, under "+withoutContainers, t.without),
		excess("slow-down by default", t.with, t.without).atMost(3),
	}, errors.Join(err, e.needFunctionHook())
}

func startBesideDocker(e *env) ([]figure, error) {
	cpu, err := e.dockerStartCPU()
	var wall dockerTimes
	timed := func(into *time.Duration, flag string) func() error {
		return func() (err error) {
			_, *into, err = e.timed(e.brood("run", "--source", "bpf", flag, "--", "true")...)
			return err
		}
	}
	err = errors.Join(err, e.needFunctionHook(), e.runRotated(
		e.withDockerHost(false, timed(&wall.without, withoutContainers)),
		e.withDockerHost(true, timed(&wall.with, "--containers")),
	))
	return []figure{
		millis("CPU, under "+withoutContainers+" on a host without Docker", cpu.without),
		excess("by default, on a host with Docker", cpu.with, cpu.without),
		millis("wall time, under "+withoutContainers+" on a host without Docker", wall.without),
		excess("wall time by default, on a host with Docker", wall.with, wall.without),
	}, err
}
