package main

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/report/build"
	"github.com/brood/brood/internal/run"
)

func newJobStopCommand() *cobra.Command {
	var job jobFlags
	var destinations outputFlags
	var gates gateFlags
	var ending endingFlags
	var otlp otlpFlag
	var status uint8
	cmd := &cobra.Command{
		Use:   "stop --id ID [flags]",
		Short: "Close a job, and report on it",
		Long: `Close a job and report on it, as brood run does when its command ends. What began
in the job and outlives the grace is leaked, but for this command, the scripts
that wait for it, and the pipeline that reads it.

For a job that is finished already it takes the stored report, so it is safe to
repeat. The status is 123 if a gate fails or is unproven.`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			name, err := job.name()
			if err := errors.Join(err, ending.check(), gates.check()); err != nil {
				return err
			}
			out, client, err := openAndDial(cmd.Context(), &destinations, job.socket)
			if out != nil {
				// If this stop fails, an earlier job's report must not pass for this one's.
				out.set.RemoveEarlierReports()
			}
			if err != nil {
				return err
			}
			r, err := run.Stop(cmd.Context(), client, run.StopOptions{
				Name: name, Grace: ending.grace, Keep: ending.keep, Cleanup: ending.cleanup, Log: newLogger(os.Stderr),
			})
			if r == nil {
				return err
			}
			if cmd.Flags().Changed("status") {
				build.SetStatus(r, int(status))
			}
			failed := gates.limits().Judge(r)
			defer otlp.sendOrWarn(cmd.Context(), r)
			if err := errors.Join(err, out.write(r)); err != nil || !failed {
				return err
			}
			return exitWith(statusGate)
		},
	}
	job.register(cmd)
	destinations.register(cmd)
	otlp.register(cmd, "the job")
	gates.register(cmd)
	ending.register(cmd)
	cmd.Flags().Uint8Var(&status, "status", 0, "the job's exit status `N`, by which brood diff knows a failed job")
	return cmd
}

func newJobShowCommand() *cobra.Command {
	var job jobFlags
	var destinations outputFlags
	cmd := &cobra.Command{
		Use:   "show --id ID [flags]",
		Short: "Report on an open or a finished job",
		Long: `Report on a job, and change nothing. For an open job, its members' memory is read
from /proc now. For a finished one, this is the stored report.`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			name, err := job.name()
			if err != nil {
				return err
			}
			out, client, err := openAndDial(cmd.Context(), &destinations, job.socket)
			if err != nil {
				return err
			}
			r, err := client.Show(cmd.Context(), name)
			if err != nil {
				return err
			}
			out.preferStdout()
			return out.write(r)
		},
	}
	job.register(cmd)
	destinations.register(cmd)
	return cmd
}

// openAndDial checks the outputs first, so that a bad path is reported before
// the agent is asked anything.
func openAndDial(ctx context.Context, destinations *outputFlags, socket string) (*outputs, *agentapi.Client, error) {
	out, err := destinations.open()
	if err != nil {
		return nil, nil, err
	}
	client, err := dialAgent(ctx, socket)
	return out, client, err
}
