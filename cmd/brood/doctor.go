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
		Short: "Tell what works here, and how to fix the rest",
		Long: `Tell which source brood run will use here, and how to fix what is in the way.
It loads and attaches the BPF programs and asks the agent. It changes nothing.

Each check is ok, warn (a limit, or a fault that the agent makes up for), fail
(it stops exact tracking) or unknown. The JSON has source (agent, bpf, procfs or
none), exact, and checks, each with name, verdict, detail and any fix.

The status is 0 if tracking is exact, through BPF or an agent, and otherwise 1.`,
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
