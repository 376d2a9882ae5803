package job

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/machine"
	"github.com/brood/brood/internal/reap"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/build"
)

// Stop is how to end a job on the agent.
type Stop struct {
	Name    agentapi.Name
	Grace   time.Duration
	Keep    []string
	Cleanup reap.Cleanup
	Log     zerolog.Logger
}

// Do closes the job, unless it is finished, and cleans up after it. A report
// that comes with an error is valid, and should be written.
func (s Stop) Do(ctx context.Context, client *agentapi.Client) (*report.Report, error) {
	// If this fails, the stop says why or has no use for it.
	before, err := client.Survivors(ctx, s.Name, s.Keep)
	if errors.Is(err, agentapi.ErrSilent) {
		return nil, err
	}
	stopped, err := client.Stop(ctx, s.Name, agentapi.StopRequest{
		Grace: report.MillisOf(min(s.Grace, agentapi.MaxGrace)), Keep: s.Keep, Excuse: readersOfOurOutput(before.Survivors),
	})
	if err != nil {
		return nil, err
	}
	if stopped.NotStored != "" {
		err = errors.New(stopped.NotStored + "; only this command's outputs have it")
	}
	// The ID is free now, and the next job's members are no leaks, hence the exact name.
	r, job := stopped.Report, closedOnAgent(stopped.Report, client, stopped.Name, s.Keep)
	if root := r.Index().Process(r.Job.Root); root.Exit != nil && onlyHeldItsStart(r) {
		s.Log.Warn().Msgf("nothing began in the job before it ended with its root, %s; if that was a hook, give `job start` a --pid that lasts", root.Label())
	}

	// A job that was finished already was judged without these names.
	build.WarnOfUnmatched(r, before.UnmatchedKeep)
	if len(s.Keep) > 0 && r.Totals.Leaked > 0 {
		now, keepErr := job.survivors(ctx)
		if keepErr != nil {
			return r, errors.Join(err, fmt.Errorf("apply --keep, without which nothing is cleaned up: %w", keepErr))
		}
		build.ApplyKeep(r, now)
	}
	if r.Host.BootID == machine.Describe().BootID {
		job.cleanUp(ctx, s.Cleanup)
	} else if s.Cleanup.Wanted() {
		build.AddCleanup(r, reap.JobResult{Blocked: errOtherBoot})
	}
	return r, err
}

var errOtherBoot = errors.New("it ran before the last boot, so its PIDs name other processes now")

// onlyHeldItsStart reports whether a job had no members but those that it began
// with, which besides the root is the command that started it.
func onlyHeldItsStart(r *report.Report) bool {
	return r.Totals.Processes > 1 && r.Totals.Processes == len(r.Processes) &&
		!slices.ContainsFunc(r.Processes, func(p report.Process) bool { return !p.Adopted })
}

// readersOfOurOutput returns the rest of the pipeline that this command is in,
// as the tee in `brood job stop | tee log`.
func readersOfOurOutput(survivors []agentapi.Survivor) (pids []int) {
	pipe := func(process any, fd int) string {
		target, _ := os.Readlink(fmt.Sprintf("/proc/%v/fd/%d", process, fd))
		if !strings.HasPrefix(target, "pipe:") {
			return ""
		}
		return target
	}
	readers := map[string][]int{}
	for _, s := range survivors {
		input := pipe(s.PID, 0)
		readers[input] = append(readers[input], s.PID)
	}
	delete(readers, "")
	for outputs := []string{pipe("self", 1), pipe("self", 2)}; len(outputs) > 0; outputs = outputs[1:] {
		for _, pid := range readers[outputs[0]] {
			pids, outputs = append(pids, pid), append(outputs, pipe(pid, 1))
		}
		delete(readers, outputs[0])
	}
	return pids
}
