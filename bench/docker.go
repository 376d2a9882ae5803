package main

import (
	"errors"
	"net"
	"os"
	"time"

	"github.com/brood/brood/internal/report"
)

// The hooks on Docker's socket are function hooks, which not every machine allows. So these run in a guest.

// besideDocker has brood find a socket of Docker's, on which nobody answers.
func (l *lab) besideDocker(work func() error) error {
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: l.file("docker.sock")})
	if err != nil {
		return err
	}
	listener.SetUnlinkOnClose(false)
	defer os.Remove(l.file("docker.sock"))
	defer os.Unsetenv("DOCKER_HOST")
	if err := errors.Join(listener.Close(), os.Setenv("DOCKER_HOST", "unix://"+l.file("docker.sock"))); err != nil {
		return err
	}
	return work()
}

// otherSockets times a loop that is no member, alone and while a job waits at its gate.
func otherSockets(l *lab) ([]figure, error) {
	loop, path := l.loops("sockets", 20_000), l.file("sockets.json")
	var alone, without, with time.Duration
	beside := func(into *time.Duration, flag string) func() error {
		return func() error {
			_, err := l.run(trial{tool: l.brood("run", "--source", "bpf", "--json", path, flag, "--"), job: []string{"true"}, hold: l.fastest(loop, into)})
			return err
		}
	}
	err := l.besideDocker(func() error {
		return l.inTurn(l.fastest(loop, &alone), beside(&without, "--containers=false"), func() error {
			if err := beside(&with, "--containers")(); err != nil {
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

func startBesideDocker(l *lab) ([]figure, error) {
	var plain, beside, following time.Duration
	timed := func(into *time.Duration, flag string) func() error {
		return func() (err error) {
			_, *into, err = l.timed(l.brood("run", "--source", "bpf", flag, "--", "true")...)
			return err
		}
	}
	err := l.inTurn(
		timed(&plain, "--containers=false"),
		func() error { return l.besideDocker(timed(&beside, "--containers=false")) },
		func() error { return l.besideDocker(timed(&following, "--containers")) },
	)
	return []figure{
		millis("without Docker", plain),
		excess("with Docker's socket", beside, plain),
		excess("with --containers", following, plain),
	}, err
}
