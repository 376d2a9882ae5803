package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/brood/brood/internal/run"
	"github.com/brood/brood/internal/view/output"
)

// newJobWatchCommand returns the command that the GitHub Action leaves running to track a whole job. It has the flags
// of `brood run`, so that a mistake in them shows before the job and not after it.
func newJobWatchCommand() *cobra.Command {
	f := runFlags{source: run.Auto}
	var runner int
	var control controlSocket
	cmd := &cobra.Command{
		Use:   "watch --runner PID --control SOCKET [flags]",
		Short: "Track the next steps of a CI runner, for the GitHub Action",
		Long: `Track the next steps of a CI runner. SOCKET appears once that has begun. To end the
job, connect to it and send a line with success, failure or cancelled. The answer
is this command's status, and comes once the report is written.`,
		Hidden:      true,
		Args:        cobra.NoArgs,
		Annotations: map[string]string{wrapsCommand: ""},
		RunE: func(cmd *cobra.Command, _ []string) error {
			for _, name := range []string{"timeout", "stop-at", "warn-at", "warn-stall"} {
				if cmd.Flags().Changed(name) {
					return usageErrorf("--%s works only for a command that brood runs, and not for a whole job", name)
				}
			}
			opts, err := f.options(cmd, nil, &output.Queue{Stream: os.Stderr})
			if err != nil {
				return err
			}
			gateFailed, err := run.WatchSteps(cmd.Context(), runner, opts, control.awaitOutcome)
			err = runStatus(run.Result{GateFailed: gateFailed}, err)
			control.answer(err)
			return err
		},
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().IntVar(&runner, "runner", 0, "the `PID` of the process that starts the steps")
	cmd.Flags().StringVar(&control.path, "control", "", "make this `SOCKET`, in a directory that only you can enter")
	cobra.CheckErr(cmd.MarkFlagRequired("control"))
	f.register(cmd)
	return cmd
}

// controlSocket is how a later step ends the job.
type controlSocket struct {
	path string
	// client is nil until one has connected.
	client net.Conn
}

// awaitOutcome returns the empty outcome if ctx ends first.
func (c *controlSocket) awaitOutcome(ctx context.Context) (run.Outcome, error) {
	dir, err := os.Open(filepath.Dir(c.path))
	if err != nil {
		return "", err
	}
	defer dir.Close()
	// A runner that shuts down signals brood, and runs no post step.
	signalled, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	defer stop()
	// A socket's own path may have only 107 bytes.
	listener, err := net.Listen("unix", fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), filepath.Base(c.path)))
	if err != nil {
		return "", err
	}
	defer listener.Close()
	defer context.AfterFunc(signalled, func() { _ = listener.Close() })()
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	if c.client, err = listener.Accept(); ctx.Err() != nil {
		return "", nil
	} else if err != nil && signalled.Err() != nil {
		return run.Cancelled, nil
	} else if err != nil {
		return "", err
	}
	line, _ := bufio.NewReader(c.client).ReadString('\n') // Without a line, the outcome is unknown.
	return run.Outcome(strings.TrimSpace(line)), nil
}

// answer sends the status. The connection stays open, so that its end tells the client that brood has exited.
func (c *controlSocket) answer(result error) {
	if end, ok := errors.AsType[*statusError](result); ok && c.client != nil {
		_, _ = fmt.Fprintln(c.client, end.status) // A client that has gone needs no answer.
	}
}
