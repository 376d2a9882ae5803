package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/run"
	"github.com/brood/brood/procfs"
)

func newJobCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "job",
		Short: "Start, stop and read jobs on the agent",
		Long: `Track a job that is not one command for 'brood run' to wrap. For example, a CI
runner's hooks can start a job before the build and stop it afterwards.

These commands need a running 'brood agent'. Each user has their own job IDs.`,
		Example: `  brood job start --id build-17
  brood job stop --id build-17 --json report.json --fail-on-leak --kill-leaks`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return usageErrorf("say what to do: start, stop, show or list")
		},
	}
	cmd.AddCommand(newJobStartCommand(), newJobStopCommand(), newJobShowCommand(), newJobListCommand())
	for _, sub := range cmd.Commands() {
		sub.Args = cobra.NoArgs
		sub.ValidArgsFunction = cobra.NoFileCompletions
		sub.Flags().SortFlags = false
	}
	cmd.AddCommand(newJobWatchCommand())
	return cmd
}

func dialAgent(ctx context.Context, socket string) (*agentapi.Client, error) {
	client, err := agentapi.Dial(ctx, agentapi.SocketPath(socket))
	if errors.Is(err, agentapi.ErrNoAgent) {
		err = fmt.Errorf("%w; start `brood agent` as root, or name its socket with --socket or BROOD_SOCKET", err)
	}
	return client, err
}

// jobFlags select a job, and the agent that has it.
type jobFlags struct{ id, user, container, socket string }

func (f *jobFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.id, "id", "", "the job's `ID`, or ID@SERIAL for an earlier job with that ID")
	cmd.Flags().StringVar(&f.user, "user", "", "for root: the job's `USER`, if several users have a job with that ID")
	cmd.Flags().StringVar(&f.container, "container", "", "for root: the job's `CONTAINER`, as 'job list' shows it")
	socketFlag(cmd, &f.socket)
}

var errNoID = usageErrorf("name the job with --id ID")

func (f *jobFlags) name() (agentapi.Name, error) {
	name := agentapi.Name{ID: f.id, Container: f.container}
	if f.id == "" {
		return name, errNoID
	}
	if _, _, err := agentapi.SplitName(f.id); err != nil {
		return name, usageErrorf("%w", err)
	}
	if f.user == "" {
		return name, nil
	}
	digits := f.user
	if account, err := user.Lookup(f.user); err == nil {
		digits = account.Uid
	}
	uid, err := strconv.ParseUint(digits, 10, 32)
	if err != nil {
		return name, usageErrorf("--user %q is neither a known name nor a UID", f.user)
	}
	name.User = new(uint32(uid))
	return name, nil
}

func newJobStartCommand() *cobra.Command {
	var id, pid, socket string
	var spec specFlags
	var naming identityFlags
	cmd := &cobra.Command{
		Use:   "start --id ID [--pid PID]",
		Short: "Start tracking a running process and its descendants",
		Long: `Open a job that tracks one of your running processes, the root, and all of its
descendants. Processes that already run are counted, but are never leaks. If the
root exits before 'brood job stop', the agent closes the job and keeps its report.

Without --pid, the root is the CI runner's worker process if this command runs
below one (GitHub, GitLab, Azure, Buildkite), and otherwise this command's parent.`,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if id == "" {
				return errNoID
			}
			var root procfs.Member
			if cmd.Flags().Changed("pid") {
				if root, err = parseProcessArg(pid); err != nil || root.PID <= 0 {
					return usageErrorf("--pid takes PID or PID:START_TICKS, and %q is neither", pid)
				}
			}
			if err := agentapi.CheckID(id); err != nil {
				return usageErrorf("%w", err)
			}
			if err := spec.check(); err != nil {
				return err
			}
			identity, err := naming.identify(cmd, nil)
			if err != nil {
				return err
			}
			client, err := dialAgent(cmd.Context(), socket)
			if err != nil {
				return err
			}
			opened, err := run.Adopt(cmd.Context(), client, id, root, spec.Spec, identity)
			if opened.Problem != "" {
				log := newLogger(os.Stderr)
				log.Warn().Msgf("the job is tracked, but %s", opened.Problem)
			}
			return err
		},
	}
	cmd.Flags().StringVar(&id, "id", "", "the job's `ID`: letters, digits and _ . : + -")
	cmd.Flags().StringVar(&pid, "pid", "", "the job's root, as `PID` or PID:START_TICKS")
	socketFlag(cmd, &socket)
	naming.register(cmd)
	spec.register(cmd)
	return cmd
}
