// Brood reports which processes a job started, how much memory they held, and
// what the job left behind.
package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/brood/brood/internal/run/relay"
)

func main() {
	if isMarkMessage() {
		return
	}
	relay.DieWithoutTrace()
	cmd, err := newRootCommand().ExecuteC()
	os.Exit(reportError(cmd, err))
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "brood",
		Short: "Track the processes of a job, their memory and their leaks",
		Long: `brood reports which processes a job started, how much memory they held, and what
the job left running. It recognises Chromium, Firefox and WebKit.

Start with: brood run -- YOUR COMMAND`,
		Version:       versionLine(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	// Declaring the flag here keeps cobra from also taking -v.
	root.Flags().Bool("version", false, "print brood's version")
	root.SetVersionTemplate("{{.Version}}\n")
	root.AddCommand(
		newRunCommand(),
		newMarkCommand(),
		newInitCommand(),
		newToolexecCommand(),
		newRSSCommand(),
		newPSCommand(),
		newLeaksCommand(),
		newReapCommand(),
		newAgentCommand(),
		newJobCommand(),
		newReportCommand(),
		newDiffCommand(),
		newHistoryCommand(),
		newSizeCommand(),
		newDoctorCommand(),
		newVersionCommand(),
	)
	separateUsageErrors(root)
	return root
}
