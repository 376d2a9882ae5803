package main

import (
	"errors"
	"fmt"
	"os/exec"
	"slices"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit/devtools"
)

// runaway has each source stop a job that grows by 500 MiB a second and ignores SIGTERM.
func runaway(l *lab) (figures []figure, err error) {
	const levelMiB = 400
	for _, c := range []struct{ name, source, loop string }{
		{"BPF", "bpf", "runaway"}, {"procfs", "procfs", "runaway"}, {"BPF, in two of 102 forks", "bpf", "herd"},
	} {
		path := l.file("runaway.json")
		flags := l.brood("run", "--source", c.source, "--json", path, "--stop-at", fmt.Sprint(levelMiB, "M"), "--")
		err := l.command(slices.Concat(flags, l.loops(c.loop, 1024))...).Run()
		if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 123 {
			return nil, errors.Join(errors.New("brood did not stop the job"), err)
		}
		r, err := report.Load(path)
		if err != nil {
			return nil, err
		}
		peak, stopped := *r.Totals.PeakMemoryBytes, r.Job.Stopped
		figures = append(figures,
			millis(c.name+": the time until the level", stopped.At.Duration()),
			mebibytes(c.name+": the peak above the level", peak-levelMiB<<20).atMost(128),
		)
	}
	return figures, nil
}

func checkpointsOfPages(l *lab) ([]figure, error) {
	sites := devtools.NewSites()
	defer sites.Close()
	job, err := playwright(sites, l.sized(20), 0)
	if err != nil {
		return nil, err
	}
	return l.checkpoints(trial{job: job}, 0.1)
}

func checkpointsOfForks(l *lab) ([]figure, error) { return l.checkpoints(l.forks(l.sized(200_000)), 2) }

// checkpoints compares brood's own CPU time with and without them.
func (l *lab) checkpoints(t trial, target float64) ([]figure, error) {
	files := []string{"--json", l.file("report.json"), "--html", l.file("report.html")}
	var with, without outcome
	err := l.inTurn(
		func() (err error) { with, err = l.underBrood(t, append(files, "--checkpoint", "5s")...); return },
		func() (err error) { without, err = l.underBrood(t, files...); return },
	)
	return []figure{
		millis("the job's wall time", with.wall),
		millis("the job's CPU", with.jobCPU),
		millis("brood's CPU with checkpoints", with.own),
		millis("brood's CPU without", without.own),
		percent("the checkpoints, of the job's CPU", with.own-without.own, with.jobCPU).atMost(target),
	}, err
}
