package run

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/linux/cgroup"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report/build"
	"github.com/brood/brood/procfs"
)

// Outcome is how a job has gone so far, in its runner's words. It is empty if the runner has not said.
type Outcome string

// These are the values of GitHub's job.status.
const (
	Success   Outcome = "success"
	Failure   Outcome = "failure"
	Cancelled Outcome = "cancelled"
)

// WatchSteps tracks the steps that a CI runner starts from now on, as one job. Once that has begun it calls wait, whose
// context ends if the runner exits. When wait returns, the job is closed and reported as that of [Command] is. Of the
// guards, only the checkpoints apply.
func WatchSteps(
	ctx context.Context, runnerPID int, opts Options, wait func(context.Context) (Outcome, error),
) (gateFailed bool, err error) {
	runner, err := findRunner(runnerPID)
	if err != nil {
		return false, err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	opts.Outputs.Set.RemoveEarlierReports()
	opts.Spec.Steps = true
	opts.Guards = Guards{Checkpoints: opts.Guards.Checkpoints}
	disableHugePages()
	c, err := opts.openCollector(ctx)
	if err != nil {
		return false, err
	}
	defer func() {
		stop() // The checkpoints must end before the collector does.
		if err := c.Close(); err != nil {
			opts.Log.Debug().Err(err).Msg("close the collector")
		}
	}()
	j := newJob(opts, c, cgroup.MemoryLimit(runner.PID))
	if err := c.Adopt(ctx, withEngine(ctx, opts.Spec), runner.Member()); err != nil {
		return false, err
	}
	j.startedAt = time.Now()
	ReserveThreads()
	LowerOOMScore()
	j.startGuards(ctx, thresholds{warn: never, stop: never})

	outcome, err := waitWhileAlive(ctx, runner, wait)
	if err != nil {
		return false, err
	}
	return j.finishSteps(ctx, outcome)
}

// findRunner refuses a process that cannot be a runner. In a container, a step's parent is out of sight or a wrapper.
func findRunner(pid int) (process.ID, error) {
	errHidden := errors.New("the runner is out of sight, as it is in a container job, so its steps cannot be tracked")
	if pid <= 0 || !process.HasOurPIDs() {
		return process.ID{}, errHidden
	}
	stat, _, err := process.Inspect(procfs.Member{PID: pid})
	if err != nil {
		return process.ID{}, fmt.Errorf("find the runner: %w", err)
	}
	id := process.IDFromStat(stat)
	if running, _ := program.Read(id); process.IsInitName(stat.Name) || running.IsShell() {
		return process.ID{}, errHidden
	}
	return id, nil
}

func waitWhileAlive(
	ctx context.Context, runner process.ID, wait func(context.Context) (Outcome, error),
) (Outcome, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	exited, err := runner.WatchExit(ctx)
	if err != nil {
		return "", fmt.Errorf("watch the runner: %w", err)
	}
	go func() {
		select {
		case <-exited:
			cancel()
		case <-ctx.Done():
		}
	}()
	return wait(ctx)
}

func (j *job) finishSteps(ctx context.Context, outcome Outcome) (gateFailed bool, err error) {
	j.stopGuards()
	<-j.guardsDone
	grace, cancel := context.WithTimeout(ctx, j.Grace)
	defer cancel()
	j.collector.Settle(grace, j.Keep)
	r, err := j.collector.Finish(ctx, j.Keep)
	if err != nil {
		return false, fmt.Errorf("make the report: %w", err)
	}
	addDockerFacts(ctx, r, j.closedJob())
	j.addEnvironment(r)
	build.WarnAboutPolledSteps(r)
	switch outcome {
	case Success:
		build.SetStatus(r, 0)
	case Failure:
		build.SetStatus(r, 1)
	case Cancelled:
		j.updateStop(func() { build.AddCancel(r, j.lastLook) })
	}
	gateFailed, err = j.cleanUpAndSave(ctx, r)
	err = errors.Join(err, j.writeStreams(ctx, r))
	j.export(r)
	return gateFailed, err
}
