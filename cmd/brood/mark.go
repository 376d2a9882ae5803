package main

import (
	"os"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/markpipe"
	"github.com/brood/brood/internal/track/model"
)

func newMarkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mark NAME | --end",
		Short: "Name what the calling process does next",
		Long: `Name what the calling process does next, such as one test.

Until the same caller's next mark, NAME gets the processes that the caller and its
descendants create, their leaks, and the memory of that whole subtree: its peak, how
much it grew, and how much it kept.

The caller is the process that starts this command. Outside a job nothing happens.
For Playwright, Jest, Vitest and pytest, see brood init.`,
		Example: `  brood mark "checkout > pays by card"
  brood mark --end`,
		// A test's title may begin with a dash.
		DisableFlagParsing:    true,
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 && (args[0] == "--help" || args[0] == "-h") {
				return cmd.Help()
			}
			if len(args) == 1 && args[0] == "--end" {
				sendMark(event.End, "")
				return nil
			}
			if len(args) > 0 && args[0] == "--" {
				args = args[1:]
			}
			if len(args) != 1 || args[0] == "" {
				return usageErrorf(`mark takes one name or --end, as in: brood mark "logs in"`)
			}
			sendMark(event.Begin, args[0])
			return nil
		},
	}
	cmd.Flags().Bool("end", false, "close the caller's mark, and open no other") // This is for the help alone.
	return cmd
}

// sendMark tells a brood that polls through its pipe, and one that uses BPF by an exec.
func sendMark(verb event.Verb, name string) {
	markpipe.Send(verb, name)
	err := syscall.Exec("/proc/self/exe", []string{model.MarkProgram, name}, nil)
	log := newLogger(os.Stderr)
	log.Warn().Err(err).Msg("the mark was not made, as brood cannot run /proc/self/exe")
}

// isMarkMessage reports whether this process is the exec that `brood mark`
// makes, whose work was done by starting.
func isMarkMessage() bool { return len(os.Args) > 0 && os.Args[0] == model.MarkProgram }
