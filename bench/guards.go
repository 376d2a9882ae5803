package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"

	"github.com/brood/brood/internal/report"
)

// runaway measures how late --stop-at ends a job that grows by 500 MiB a second and ignores SIGTERM.
func runaway(e *env) (figures []figure, err error) {
	const levelMiB = 400
	tmpfs, err := os.MkdirTemp("/dev/shm", "brood-bench-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(tmpfs)) }()
	for _, c := range []struct{ name, source, loop string }{
		{"BPF", "bpf", "runaway"}, {"procfs", "procfs", "runaway"}, {"BPF, in two of 102 forks", "bpf", "runaway_forks"},
		{"BPF, in closed files of tmpfs", "bpf", "runaway_files"},
	} {
		path := e.file("runaway.json")
		brood := e.brood("run", "--source", c.source, "--json", path, "--stop-at", fmt.Sprint(levelMiB, "M"), "--")
		cmd := e.command(slices.Concat(brood, e.loops(c.loop, 1024))...)
		cmd.Dir = tmpfs
		err := cmd.Run()
		if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 123 {
			return nil, errors.Join(errors.New("brood did not stop the job"), err)
		}
		r, err := report.Load(path)
		if err != nil {
			return nil, err
		}
		peak := *r.Totals.PeakMemoryBytes
		figures = append(figures,
			millis(c.name+": the time until the level", r.Job.Stopped.At.Duration()),
			mebibytes(c.name+": the peak above the level", peak-levelMiB<<20).atMost(128),
		)
	}
	return figures, nil
}

func checkpointsOfPages(e *env) ([]figure, error) {
	job, err := e.visitPages(e.sized(20))
	if err != nil {
		return nil, err
	}
	return e.checkpoints(trial{job: job}, 0.1)
}

func checkpointsOfForks(e *env) ([]figure, error) { return e.checkpoints(e.forks(e.sized(200_000)), 2) }

// checkpoints compares brood's own CPU time with and without the default checkpoints. target is the most
// that they may cost, in percent of the job's CPU time.
func (e *env) checkpoints(t trial, target float64) ([]figure, error) {
	files := []string{"--json", e.file("report.json"), "--html", e.file("report.html")}
	var with, without measurement
	err := e.runRotated(
		func() (err error) { with, err = e.underBrood(t, files...); return },
		func() (err error) { without, err = e.underBrood(t, append(files, "--checkpoint", "off")...); return },
	)
	return []figure{
		millis("the job's wall time", with.wall),
		millis("the job's CPU", with.jobCPU),
		millis("brood's CPU with checkpoints", with.own),
		millis("brood's CPU without", without.own),
		percent("the checkpoints, of the job's CPU", with.own-without.own, with.jobCPU).atMost(target),
	}, err
}
