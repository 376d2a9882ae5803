package main

import (
	"errors"
	"io"
	"math"

	"github.com/spf13/cobra"

	"github.com/brood/brood/internal/report/diff"
	"github.com/brood/brood/internal/view"
	"github.com/brood/brood/internal/view/summary"
)

type diffFlags struct {
	outputFlags
	limits diff.Limits
}

func newDiffCommand() *cobra.Command {
	var f diffFlags
	cmd := &cobra.Command{
		Use:   "diff [flags] OLD... NEW",
		Short: "Compare a saved report with one or more baselines",
		Long: `Compare the peaks, roles, tests, processes and leaks of reports that --json saved.
With several old ones, NEW is compared with their median. An old one whose job
failed or did not run to its end is left out. One file may be - for stdin. The
status is 123 if a gate fails or is unproven.`,
		Example: `  brood diff main.json branch.json
  brood diff main.json branch.json --max-memory-growth 10% --markdown "$GITHUB_STEP_SUMMARY"
  brood diff baselines/*.json branch.json --max-mark-growth 20%`,
		Args: reportFiles(2, math.MaxInt, "two reports or more: brood diff OLD... NEW"),
		RunE: func(_ *cobra.Command, args []string) error { return f.run(args) },
	}
	f.registerFormats(cmd, "comparison", func(format view.Format) bool { return format.Diff != nil })
	flags := cmd.Flags()
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "print only warnings, and failed and unproven gates")
	flags.Var(&f.limits.MaxMemoryGrowth, "max-memory-growth",
		"fail if the peak of memory, private and shared, grew by more than this, such as 10% or 200M")
	flags.Var(&f.limits.MaxMarkGrowth, "max-mark-growth",
		"fail if what any one test or step grew has risen by more than this")
	doubtFlags(cmd, &f.limits.AllowUnproven, &f.limits.RequireComplete)
	return cmd
}

func (f *diffFlags) run(paths []string) error {
	out, err := f.open(paths...)
	if err != nil {
		return err
	}
	reports, err := loadReports(paths)
	if err != nil {
		return err
	}
	changes := diff.Compare(reports...)
	failed, err := changes.Judge(f.limits)
	if err != nil {
		return usageErrorf("%w", err)
	}
	out.preferStdout()
	if err := out.writeDiff(changes); err != nil || !failed {
		return err
	}
	return exitWith(statusGate)
}

func (o *outputs) writeDiff(changes *diff.Diff) error {
	render := summary.WriteDiff
	if o.quiet {
		render = summary.WriteQuietDiff
	}
	return errors.Join(
		o.set.WriteDiff(changes),
		o.show(func(w io.Writer, style summary.Style) error { return render(w, changes, style) }),
	)
}
