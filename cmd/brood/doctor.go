package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/doctor"
)

func newDoctorCommand() *cobra.Command {
	var asJSON bool
	var socket string
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check whether exact tracking works here, and suggest fixes",
		Long: `Show how 'brood run' will track processes here: through the agent or BPF, which
are exact, or by polling /proc. For each problem, print a command that fixes it.
It tries to load the BPF programs and to reach the agent, and changes nothing.

Each check has one of these verdicts:
  ok       no problem
  warn     a problem that does not prevent exact tracking
  fail     a problem that prevents exact tracking
  unknown  the setting could not be read

The JSON has source (agent, bpf, procfs or none), exact, and checks. Each check
has name, verdict, detail and, for a problem, fix.

The exit status is 0 if tracking is exact, and otherwise 1.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			diagnosis := doctor.Examine(cmd.Context(), agentapi.SocketPath(socket))
			write := diagnosis.WriteText
			if asJSON {
				write = diagnosis.WriteJSON
			}
			if err := write(cmd.OutOrStdout()); err != nil {
				return fmt.Errorf("write the result: %w", err)
			}
			if !diagnosis.Exact {
				return exitWith(statusFailure)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	socketFlag(cmd, &socket)
	return cmd
}
