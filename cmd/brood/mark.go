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
		Short: "Name the next step of a job, such as its build",
		Long: `Name the next step of a job, such as its build, so that the report has figures for it.

The caller is the process that runs this command, such as your script. The mark
lasts until the same caller runs 'brood mark' again. For that time, the report shows
under NAME the processes that the caller and its descendants started, which of them
leaked, and the memory of the caller and its descendants: its peak, how much it grew,
and how much of that was kept.

Outside a job this command does nothing. For Playwright, Jest, Vitest and pytest,
'brood init' marks every test for you.`,
		Example: `  brood mark "seed the database"
  brood mark --end`,
		// A name may begin with a dash.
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
	// Flags are not parsed, so this declaration serves only the help text.
	cmd.Flags().Bool("end", false, "end the caller's mark without starting another")
	return cmd
}

// sendMark sends the mark in both ways, since the source in use is unknown here. A brood that polls
// reads it from a pipe, and one that uses BPF sees this process exec with the mark in its arguments.
func sendMark(verb event.Verb, name string) {
	markpipe.Send(verb, name)
	err := syscall.Exec("/proc/self/exe", []string{model.MarkProgram, name}, nil)
	log := newLogger(os.Stderr)
	log.Warn().Err(err).Msg("the mark was not made, as brood cannot run /proc/self/exe")
}

// isMarkMessage reports whether this process is the result of sendMark's exec, and so has nothing left to do.
func isMarkMessage() bool { return len(os.Args) > 0 && os.Args[0] == model.MarkProgram }
