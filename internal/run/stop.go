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
	"github.com/brood/brood/internal/leak"
	"github.com/brood/brood/internal/linux/host"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/reap"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/build"
)

// StopOptions says which job on the agent to stop, and how.
type StopOptions struct {
	Name    agentapi.Name
	Grace   time.Duration
	Keep    []string
	Cleanup reap.Cleanup
	Log     zerolog.Logger
}

// Stop closes a job on the agent, unless it is closed already, and cleans up after it. A report that is returned
// together with an error is valid, and should be written.
func Stop(ctx context.Context, client *agentapi.Client, opts StopOptions) (*report.Report, error) {
	// Only an unresponsive agent is an error here. The stop below reports any other problem again, unless it is
	// merely that the job is closed already.
	before, err := client.Survivors(ctx, opts.Name, opts.Keep)
	if errors.Is(err, agentapi.ErrUnresponsive) {
		return nil, err
	}
	stopped, err := client.Stop(ctx, opts.Name, agentapi.StopRequest{
		Grace: report.MillisOf(min(opts.Grace, agentapi.MaxGrace)), Keep: opts.Keep,
		Excuse: readersOfOurOutput(before.Survivors),
	})
	if err != nil {
		return nil, err
	}
	if stopped.NotStored != "" {
		err = errors.New(stopped.NotStored + "; only this command's outputs have it")
	}
	r := stopped.Report
	survivors := func(ctx context.Context) ([]agentapi.Survivor, error) {
		// Another job may reuse the ID from now on, so this uses the unique name that the agent has returned.
		return listSurvivors(ctx, client, stopped.Name, opts.Keep)
	}
	if root := r.Index().Process(r.Job.Root); root.Exit != nil && onlyAdoptedMembers(r) {
		opts.Log.Warn().Msgf("nothing began in the job before it ended with its root, %s; "+
			"if that was a hook, give `job start` a --pid that lasts", root.TitleWithPID())
	}

	// If the job was closed already, its report was made without these --keep names.
	build.WarnAboutUnmatchedKeep(r, before.UnmatchedKeep)
	if len(opts.Keep) > 0 && r.Totals.Leaked > 0 {
		now, keepErr := survivors(ctx)
		if keepErr != nil {
			return r, errors.Join(err, fmt.Errorf("apply --keep, without which nothing is cleaned up: %w", keepErr))
		}
		build.ApplyKeep(r, now)
	}
	if r.Host.BootID == host.Describe().BootID {
		addDockerFacts(ctx, r, closedJob{justClosed: stopped.JustClosed, keep: opts.Keep, survivors: survivors})
		warnBeforeCleanup(r, opts.Cleanup, opts.Log)
		build.AddCleanup(r, opts.Cleanup.Run(ctx, r, survivors))
	} else if opts.Cleanup.Wanted() {
		build.AddCleanup(r, reap.JobResult{Blocked: errOtherBoot})
	}
	return r, err
}

var errOtherBoot = errors.New("it ran before the last boot, so its PIDs name other processes now")

// onlyAdoptedMembers reports whether no process started in a job. Its members are then the root and the command
// that opened it.
func onlyAdoptedMembers(r *report.Report) bool {
	return r.Totals.Processes > 1 && r.Totals.Processes == len(r.Processes) &&
		!slices.ContainsFunc(r.Processes, func(p report.Process) bool { return !p.Adopted })
}

// readersOfOurOutput returns the later commands of the pipeline that brood is in, such as the tee in `brood job
// stop | tee log`. They must not count as leaks.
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
		if p, _ := process.Read(leak.SurvivorID(s), readPipes); p[0] != 0 {
			readers[p[0]] = append(readers[p[0]], reader{s.PID, p[1]})
		}
	}
	own, _ := process.ReadPID(self.PID, readPipes)
	for outputs := own[1:]; len(outputs) > 0; outputs = outputs[1:] {
		for _, r := range readers[outputs[0]] {
			pids = append(pids, r.pid)
			outputs = append(outputs, r.output)
		}
		delete(readers, outputs[0])
	}
	return pids
}
