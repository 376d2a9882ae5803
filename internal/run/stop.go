package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/rs/zerolog"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/linux/host"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/reap"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/build"
	"github.com/brood/brood/internal/track/event"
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
	// Any other error is ignored: the stop below reports it again, or the job is finished already.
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
	// Another job may take the ID now, so ask by the name that the agent gave this one.
	r, job := stopped.Report, closedOnAgent(stopped.Report, client, stopped.Name, s.Keep)
	if root := r.Index().Process(r.Job.Root); root.Exit != nil && nothingBeganIn(r) {
		s.Log.Warn().Msgf("nothing began in the job before it ended with its root, %s; if that was a hook, give `job start` a --pid that lasts", root.TitleWithPID())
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
	if r.Host.BootID == host.Describe().BootID {
		askEngine(ctx, r, stopped.JustClosed)
		job.warnBefore(s.Cleanup, s.Log)
		addResult := job.cleanUp(ctx, s.Cleanup)
		addResult()
	} else if s.Cleanup.Wanted() {
		build.AddCleanup(r, reap.JobResult{Blocked: errOtherBoot})
	}
	return r, err
}

var errOtherBoot = errors.New("it ran before the last boot, so its PIDs name other processes now")

// nothingBeganIn reports whether a job had no members but those that it began
// with, which besides the root is the command that started it.
func nothingBeganIn(r *report.Report) bool {
	return r.Totals.Processes > 1 && r.Totals.Processes == len(r.Processes) &&
		!slices.ContainsFunc(r.Processes, func(p report.Process) bool { return !p.Adopted })
}

// readersOfOurOutput returns the rest of the pipeline that this command is in,
// as the tee in `brood job stop | tee log`.
func readersOfOurOutput(survivors []agentapi.Survivor) (pids []int) {
	self, err := process.FindSelf()
	if err != nil {
		return nil
	}
	// pipes holds the inodes of the pipes at a process's descriptors 0 to 2, or 0 for other files.
	type pipes [3]uint64
	readPipes := func(dir process.Dir) (p pipes, _ error) {
		for fd := range p {
			target, _ := dir.Link("fd/" + strconv.Itoa(fd))
			p[fd], _ = process.Inode(target, "pipe")
		}
		return p, nil
	}
	type reader struct {
		pid    int
		output uint64
	}
	readers := map[uint64][]reader{}
	for _, s := range survivors {
		id, _ := event.ParseID(s.ID) // The zero ID cannot be read.
		if p, _ := process.Read(process.IDOf(id), readPipes); p[0] != 0 {
			readers[p[0]] = append(readers[p[0]], reader{s.PID, p[1]})
		}
	}
	own, _ := process.ReadPID(self.PID, readPipes)
	for outputs := own[1:]; len(outputs) > 0; outputs = outputs[1:] {
		for _, r := range readers[outputs[0]] {
			pids, outputs = append(pids, r.pid), append(outputs, r.output)
		}
		delete(readers, outputs[0])
	}
	return pids
}
