package main

import (
	"errors"
	"io"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/brood/brood/internal/report/diff"
	"github.com/brood/brood/internal/report/folder"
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
		Short: "Compare saved reports with their baselines",
		Long: `Compare the memory, time, tests, processes and leaks of reports that --json saved.
OLD and NEW are files or folders. With several old runs, NEW is compared with their
median. An old one whose job failed or did not run to its end is left out. One file
may be - for stdin.

In folders, reports are paired by their job's name and shard, and tests by their
names, in whichever shard they ran.

The status is 123 if a gate fails or is unproven, or if NEW lacks a job or a shard.`,
		Example: `  brood diff main.json branch.json
  brood diff main.json branch.json --max-memory-growth 10% --markdown "$GITHUB_STEP_SUMMARY"
  brood diff main/ branch/ --max-mark-growth 20% --max-cpu-growth 30%`,
		Args: reportFiles(2, math.MaxInt, "two reports or folders, or more: brood diff OLD... NEW"),
		RunE: func(_ *cobra.Command, args []string) error { return f.run(args) },
	}
	f.registerFormats(cmd, "comparison", func(format view.Format) bool { return format.Diff != nil })
	flags := cmd.Flags()
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "print only warnings, and failed and unproven gates")
	flags.Var(&f.limits.MaxMemoryGrowth, "max-memory-growth",
		"fail if the peak of memory, private and shared, grew by more than this, such as 10% or 200M")
	flags.Var(&f.limits.MaxMarkGrowth, "max-mark-growth",
		"fail if what any one test or step grew has risen by more than this")
	flags.Var(&f.limits.MaxCPUGrowth, "max-cpu-growth",
		"fail if a job's CPU time, over all its shards, grew by more than this, such as 30% or 2m")
	doubtFlags(cmd, &f.limits.AllowUnproven, &f.limits.RequireComplete)
	return cmd
}

func (f *diffFlags) run(paths []string) error {
	last := len(paths) - 1
	olds, err := folder.List(paths[:last]...)
	if err != nil {
		return err
	}
	news, err := folder.List(paths[last])
	if err != nil {
		return err
	}
	out, err := f.openBeside(slices.Concat(olds, news))
	if err != nil {
		return err
	}
	changes, err := compareFiles(olds, news)
	if err != nil {
		return err
	}
	failed, err := changes.Judge(f.limits)
	if err != nil {
		return usageErrorf("%w", err)
	}
	out.preferStdout()
	switch err := out.writeDiff(changes); {
	case err != nil:
		return err
	case failed:
		return exitWith(statusGate)
	case len(changes.Damaged) > 0:
		return errors.New("the comparison is incomplete, since a report is damaged")
	}
	return nil
}

func compareFiles(olds, news []folder.File) (*diff.Diff, error) {
	var in diff.Inputs
	damagedOlds, err := readReports(olds, in.AddOld)
	if err != nil {
		return nil, err
	}
	damagedNews, err := readReports(news, in.AddNew)
	if err != nil {
		return nil, err
	}
	in.Damaged = slices.Concat(damagedOlds, damagedNews)
	changes, err := in.Compare()
	if err != nil {
		return nil, usageErrorf("%w", err)
	}
	return changes, nil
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
