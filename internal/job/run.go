// Package job runs or adopts one job, from its start to its report.
package job

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rs/zerolog"

	"github.com/brood/brood/internal/job/relay"
	"github.com/brood/brood/internal/model"
	"github.com/brood/brood/internal/reap"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/build"
)

// Run is a command to track, and what to do when it has ended.
type Run struct {
	Command []string
	Spec    model.Spec
	Source  Source
	// Socket is the agent's, if not the usual one. Sudo asks for a private agent instead.
	Socket string
	Sudo   bool
	// Grace is how long the rest of the job may outlive the command.
	Grace   time.Duration
	Keep    []string
	Cleanup reap.Cleanup
	// Publish gets the report, while signals still cannot end brood.
	Publish func(*report.Report) error
	Log     zerolog.Logger
}

// collector tracks one job, in this process or in an agent.
type collector interface {
	// Launch opens the job and calls start on a locked thread. The first child of
	// that thread is the root. After an error of start's, it may be called again.
	Launch(ctx context.Context, spec model.Spec, start func() (pid int, err error)) error
	// Sync is called when the root has ended, before it is collected.
	Sync(ctx context.Context) error
	// Finish waits for the rest of the job until grace ends, and closes it.
	Finish(ctx, grace context.Context, keep []string) (closed, error)
	Close() error
}

// Do runs the command to its end, and returns its status as a shell would. If
// the command could not be started, the error is a *StartError. Once it has
// started, nothing that fails in brood touches it, and the status is valid
// beside any error.
func (r Run) Do(ctx context.Context) (status int, err error) {
	relay.SurviveBrokenPipes()
	path, err := findProgram(r.Command[0])
	if err != nil {
		return 0, err
	}
	keepHeapSmall()
	c, err := r.openCollector(ctx)
	if err != nil {
		return 0, err
	}
	defer func() {
		if err := c.Close(); err != nil {
			r.Log.Debug().Err(err).Msg("close the collector")
		}
	}()

	signals := relay.Catch()
	defer signals.Release()
	cmd, err := launch(ctx, c, r.Spec, path, r.Command)
	if err != nil {
		return 0, err
	}
	paceGC(r.Spec)
	signals.ForwardUntil(cmd.pid, cmd.ended())
	syncErr := c.Sync(ctx)
	status, err = cmd.collect()
	if err != nil {
		return 0, errors.Join(err, syncErr)
	}
	return status, r.conclude(ctx, c, signals, status)
}

func (r Run) conclude(ctx context.Context, c collector, signals *relay.Relay, status int) error {
	grace, cancel := context.WithTimeout(ctx, r.Grace)
	defer cancel()
	go signals.CancelOnStop(grace, cancel)
	job, err := c.Finish(ctx, grace, r.Keep)
	if err != nil {
		return fmt.Errorf("make the report: %w", err)
	}
	build.SetStatus(job.report, status)
	build.SetSurroundings(job.report, surroundings())
	job.cleanUp(ctx, r.Cleanup)
	return r.Publish(job.report)
}
