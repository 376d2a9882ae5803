package main

import (
	"github.com/spf13/cobra"

	"github.com/brood/brood/internal/leak"
	"github.com/brood/brood/internal/view/trees"
)

func newLeaksCommand() *cobra.Command {
	var host hostFlags
	var rules ruleFlags
	cmd := &cobra.Command{
		Use:   "leaks",
		Short: "Judge every browser tree that has lost its owner",
		Long: `List every orphaned browser tree, heaviest first, with a verdict: desktop, held,
in use or leaked. For a leaked tree, tell all that keeps 'brood reap' from ending
it. A held tree is a left-over process, such as node, that still owns a browser.

It only reads, and needs no agent and no BPF. Root can judge every user's trees.
The status is 0 whatever it finds.`,
		Example: `  brood leaks
  brood leaks --json --pressure any`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			opts, err := host.options(cmd, rules.rules())
			if err != nil {
				return err
			}
			found, err := leak.Scan(cmd.Context(), opts)
			if err != nil {
				return err
			}
			return printResult(cmd, host.json, found, trees.WriteLeaks)
		},
	}
	host.register(cmd)
	rules.register(cmd)
	return cmd
}
