package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/mattn/go-isatty"
	"github.com/spf13/cobra"

	"github.com/brood/brood/internal/report"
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

// reportFiles accepts from minFiles to maxFiles arguments.
func reportFiles(minFiles, maxFiles int, usage string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) < minFiles || len(args) > maxFiles {
			return fmt.Errorf("name %s", usage)
		}
		return nil
	}
}

func loadReports(paths []string) (reports []*report.Report, err error) {
	if first := slices.Index(paths, "-"); first >= 0 && slices.Contains(paths[first+1:], "-") {
		return nil, usageErrorf("only one report can come from stdin")
	}
	reports = make([]*report.Report, len(paths))
	for i, path := range paths {
		if reports[i], err = loadReport(path); err != nil {
			return nil, err
		}
	}
	return reports, nil
}

func loadReport(path string) (*report.Report, error) {
	if path != "-" {
		return report.Load(path)
	}
	if isatty.IsTerminal(os.Stdin.Fd()) {
		return nil, usageErrorf("stdin is a terminal: pipe a report in, or name its file")
	}
	r, err := report.Read(os.Stdin)
	if err != nil {
		return nil, fmt.Errorf("read stdin: %w", err)
	}
	return r, nil
}
