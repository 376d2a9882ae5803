package main

import (
	"errors"

	"github.com/spf13/cobra"
)

func newReportCommand() *cobra.Command {
	var outputs outputFlags
	var gates gateFlags
	var otlp otlpFlag
	cmd := &cobra.Command{
		Use:   "report [flags] FILE",
		Short: "Render a saved report, or check it against gates",
		Long: `Render a report that --json saved: as a summary on stdout, and in any other
format. FILE may be - for stdin.

Gates given here replace those in the report, and the status is 123 if one
fails or is unproven. Without any, the report's own are shown and the status
is 0.`,
		Example: `  brood report job.json
  brood report job.json --html job.html
  brood report job.json --quiet --max-memory 2G --fail-on-leak`,
		Args: reportFiles(1, 1, "one report: brood report FILE"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := gates.check(); err != nil {
				return err
			}
			out, err := outputs.open(args...)
			if err != nil {
				return err
			}
			r, err := loadReport(args[0])
			if err != nil {
				return err
			}
			limits := gates.limits()
			failed := limits.Any() && limits.Judge(r)
			out.preferStdout()
			if err := errors.Join(out.write(r), otlp.send(cmd.Context(), r)); err != nil || !failed {
				return err
			}
			return exitWith(statusGate)
		},
	}
	outputs.register(cmd)
	otlp.register(cmd, "the job")
	gates.register(cmd)
	return cmd
}
