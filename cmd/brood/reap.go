package main

import (
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/brood/brood/internal/reap"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/findings"
	"github.com/brood/brood/internal/view/trees"
)

type reapFlags struct {
	host                hostFlags
	rules               ruleFlags
	yes, removeProfiles bool
}

func newReapCommand() *cobra.Command {
	var flags reapFlags
	cmd := &cobra.Command{
		Use:   "reap",
		Short: "End leaked browser trees",
		Long: `End the trees that 'brood leaks' calls leaked and finds nothing to block. Without
--yes, only show what would be done.

Each tree is judged again just before it is ended. It gets SIGTERM, and after 5 s
SIGKILL. A tree under 300 s old is never ended, and no flag changes that.
The status is 1 if a tree survived or brood was interrupted, and otherwise 0.`,
		Example: `  brood reap
  brood reap --yes --pressure any --remove-profiles`,
		RunE: flags.run,
	}
	flags.host.register(cmd)
	flags.rules.register(cmd)
	cmd.Flags().BoolVar(&flags.yes, "yes", false, "really end the trees")
	cmd.Flags().BoolVar(&flags.removeProfiles, "remove-profiles", false,
		"also remove the temporary profiles of the trees that were ended")
	return cmd
}

func (f *reapFlags) run(cmd *cobra.Command, _ []string) error {
	opts, err := f.host.options(cmd, f.rules.rules())
	if err != nil {
		return err
	}
	// Signals are caught, because dying halfway through a tree could leave its processes stopped.
	ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	results, err := reap.Run(ctx, reap.Options{Options: opts, Yes: f.yes, RemoveProfiles: f.removeProfiles})
	if err != nil {
		return err
	}
	if err := printResult(cmd, f.host.json, results, trees.WriteReap); err != nil {
		return err
	}
	survived := func(r findings.Result) bool { return r.Outcome == report.Survived }
	if ctx.Err() != nil || slices.ContainsFunc(results.Trees, survived) {
		return exitWith(statusFailure)
	}
	return nil
}
