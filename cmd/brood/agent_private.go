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

// newPrivateAgentCommand returns the command that `brood run --sudo` runs through sudo. No argument
// can make it write a file or send a signal, so a sudoers rule may safely allow any arguments.
func newPrivateAgentCommand() *cobra.Command {
	var detached, containers bool
	cmd := &cobra.Command{
		Use:    "private PID:START_TICKS",
		Short:  "Start a private agent for one 'brood run', and print its socket",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			client, err := parseProcessArg(args[0])
			if err != nil {
				return err
			}
			if detached {
				return servePrivately(cmd, client, containers)
			}
			return detach(cmd, args[0], containers)
		},
	}
	cmd.Flags().BoolVar(&detached, "detached", false, "run as the private agent, and do not start another process")
	cmd.Flags().BoolVar(&containers, "containers", false, "let the job track its containers")
	return cmd
}

// detach starts the private agent in a session of its own, and relays the one message
// that it prints: the name of its socket, which begins with "@", or an error.
func detach(cmd *cobra.Command, client string, containers bool) error {
	reader, writer, err := os.Pipe()
	if err != nil {
		return err
	}
	private := &exec.Cmd{
		Path: "/proc/self/exe",
		Args: []string{os.Args[0], "agent", "private", "--detached", fmt.Sprint("--containers=", containers), client},
		Dir:  "/", Stdout: writer, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if err := errors.Join(private.Start(), writer.Close()); err != nil {
		return err
	}
	message, _ := io.ReadAll(reader)
	if strings.HasPrefix(string(message), "@") {
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s\n", message)
		return err
	}
	err = private.Wait()
	if len(message) == 0 {
		return fmt.Errorf("the private agent ended at once: %w", err)
	}
	return errors.New(string(message))
}

func servePrivately(cmd *cobra.Command, client procfs.Member, containers bool) error {
	ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGTERM)
	defer stop()
	sendToParent := func(message string) error {
		_, err := os.Stdout.WriteString(message)
		return errors.Join(err, os.Stdout.Close())
	}
	// The private agent stays in the job's cgroup, so it must outlast a job that exhausts its limits.
	run.ReserveThreads()
	run.LowerOOMScore()
	err := agent.RunPrivate(ctx, client, containers, sendToParent)
	if err != nil {
		_ = sendToParent(err.Error()) // This fails if the socket's name was already sent.
	}
	return err
}
