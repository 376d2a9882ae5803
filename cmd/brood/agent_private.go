package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/brood/brood/internal/agent"
	"github.com/brood/brood/internal/run"
	"github.com/brood/brood/procfs"
)

// newPrivateAgentCommand is what `brood run --sudo` has sudo run. No argument
// makes it touch a file or send a signal, so sudoers may allow any.
func newPrivateAgentCommand() *cobra.Command {
	var detached, containers bool
	cmd := &cobra.Command{
		Use:    "private PID:START_TICKS",
		Short:  "Leave a collector for one brood run, and print its socket",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			client, err := parseRSSMember(args[0])
			if err != nil {
				return err
			}
			if detached {
				return servePrivately(cmd, client, containers)
			}
			return detach(cmd, args[0], containers)
		},
	}
	cmd.Flags().BoolVar(&detached, "detached", false, "be the collector")
	cmd.Flags().BoolVar(&containers, "containers", false, "let the job follow its containers")
	return cmd
}

// detach starts the collector in a session of its own, and relays its one
// message: the socket, or an error.
func detach(cmd *cobra.Command, client string, containers bool) error {
	reader, writer, err := os.Pipe()
	if err != nil {
		return err
	}
	collector := exec.Command("/proc/self/exe", "agent", "private", "--detached", fmt.Sprint("--containers=", containers), client)
	collector.Args[0], collector.Dir = os.Args[0], "/"
	collector.Stdout, collector.SysProcAttr = writer, &syscall.SysProcAttr{Setsid: true}
	if err := errors.Join(collector.Start(), writer.Close()); err != nil {
		return err
	}
	message, _ := io.ReadAll(reader)
	if strings.HasPrefix(string(message), "@") {
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s\n", message)
		return err
	}
	if err := collector.Wait(); len(message) == 0 {
		return fmt.Errorf("the collector ended at once: %w", err)
	}
	return errors.New(string(message))
}

func servePrivately(cmd *cobra.Command, client procfs.Member, containers bool) error {
	ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGTERM)
	defer stop()
	tell := func(message string) error {
		_, err := os.Stdout.WriteString(message)
		return errors.Join(err, os.Stdout.Close())
	}
	// The collector stays in the job's cgroup.
	run.ReserveThreads()
	run.DieLast()
	err := agent.RunPrivate(ctx, client, containers, tell)
	if err != nil {
		_ = tell(err.Error()) // unless the socket was told
	}
	return err
}
