package main

import (
	"os"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/brood/brood/internal/model"
)

func newMarkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "mark NAME",
		Short: "Name what the calling process does next",
		Long: `Name what the calling process does next, such as one test.

Until the same caller's next mark, NAME gets the processes that the caller and its
descendants create, their leaks, and the memory peak of that whole subtree. The
caller is the process that starts this command. Outside a job nothing happens.`,
		Example: `  brood mark "checkout > pays by card"`,
		// A test's title may begin with a dash.
		DisableFlagParsing:    true,
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 && (args[0] == "--help" || args[0] == "-h") {
				return cmd.Help()
			}
			if len(args) > 0 && args[0] == "--" {
				args = args[1:]
			}
			if len(args) != 1 || args[0] == "" {
				return usageErrorf(`mark takes one name, as in: brood mark "logs in"`)
			}
			// The exec is the message: a tracker, if there is one, sees its arguments.
			err := syscall.Exec("/proc/self/exe", []string{model.MarkProgram, args[0]}, nil)
			log := newLogger(os.Stderr)
			log.Warn().Err(err).Msg("the mark was not made, as brood cannot run /proc/self/exe")
			return nil
		},
	}
}

// isMarkMessage reports whether this process is the exec that `brood mark`
// makes, whose work was done by starting.
func isMarkMessage() bool { return len(os.Args) > 0 && os.Args[0] == model.MarkProgram }
