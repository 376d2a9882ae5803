package main

import (
	"errors"
	"net"
	"os"
	"time"

	"github.com/brood/brood/internal/report"
)

// brood watches Docker's socket with function hooks, which not every machine allows.
// That is why these benchmarks run in a guest.

// withDockerSocket does the work while $DOCKER_HOST names a socket. Nobody listens on it,
// but brood takes it as a sign that Docker is installed.
func (e *env) withDockerSocket(work func() error) error {
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: e.file("docker.sock")})
	if err != nil {
		return err
	}
	listener.SetUnlinkOnClose(false)
	defer os.Remove(e.file("docker.sock"))
	defer os.Unsetenv("DOCKER_HOST")
	if err := errors.Join(listener.Close(), os.Setenv("DOCKER_HOST", "unix://"+e.file("docker.sock"))); err != nil {
		return err
	}
	return work()
}

// otherSockets times a loop of messages on a socket that is not Docker's, both alone and
// while brood tracks an idle job.
func otherSockets(e *env) ([]figure, error) {
	loop := e.loops("sockets", 20_000)
	path := e.file("sockets.json")
	var alone, without, with time.Duration
	withJob := func(into *time.Duration, flag string) func() error {
		return func() error {
			brood := e.brood("run", "--source", "bpf", "--json", path, flag, "--")
			_, err := e.run(trial{tool: brood, job: []string{"true"}, atBarrier: e.fastest(loop, into)})
			return err
		}
	}
	err := e.withDockerSocket(func() error {
		return e.runRotated(e.fastest(loop, &alone), withJob(&without, "--containers=false"), func() error {
			if err := withJob(&with, "--containers")(); err != nil {
				return err
			}
			if r, err := report.Load(path); err != nil || r.Job.ContainerTracking != report.Followed {
				return errors.Join(errors.New("the hook was not attached"), err)
			}
			return nil
		})
	})
	return []figure{
		millis("the loop's CPU, alone", alone),
		excess("slow-down without --containers", without, alone),
		excess("slow-down with --containers", with, alone).atMost(3),
	}, err
}

func startBesideDocker(e *env) ([]figure, error) {
	var plain, withSocket, following time.Duration
	timed := func(into *time.Duration, flag string) func() error {
		return func() (err error) {
			_, *into, err = e.timed(e.brood("run", "--source", "bpf", flag, "--", "true")...)
			return err
		}
	}
	err := e.runRotated(
		timed(&plain, "--containers=false"),
		func() error { return e.withDockerSocket(timed(&withSocket, "--containers=false")) },
		func() error { return e.withDockerSocket(timed(&following, "--containers")) },
	)
	return []figure{
		millis("without Docker", plain),
		excess("with Docker's socket", withSocket, plain),
		excess("with --containers", following, plain),
	}, err
}
