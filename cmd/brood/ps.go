package main

import (
	"github.com/spf13/cobra"

	"github.com/brood/brood/internal/leak"
	"github.com/brood/brood/internal/view/trees"
)

func newPSCommand() *cobra.Command {
	var host hostFlags
	cmd := &cobra.Command{
		Use:   "ps",
		Short: "Show the running browsers as trees, with roles, owner and memory",
		Long: `Show each running Chromium, Firefox and WebKit as a tree: its processes with
their roles and memory, who started it, and where its profile is. It needs no
agent and no BPF.`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			opts, err := host.options(cmd, leak.Rules{})
			if err != nil {
				return err
			}
			found, err := leak.Browsers(cmd.Context(), opts)
			if err != nil {
				return err
			}
			return printResult(cmd, host.json, found, trees.WritePS)
		},
	}
	host.register(cmd)
	return cmd
}
