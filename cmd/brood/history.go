package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/spf13/cobra"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/folder"
	"github.com/brood/brood/internal/report/history"
	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/internal/view"
	"github.com/brood/brood/internal/view/summary"
)

type historyFlags struct {
	outputFlags
	branch string
}

func newHistoryCommand() *cobra.Command {
	var f historyFlags
	cmd := &cobra.Command{
		Use:   "history [flags] PATH...",
		Short: "Find the commit at which memory or time stepped up, and flaky tests",
		Long: `Follow each job through the reports that --json saved. Show the commit at which
its memory or time stepped up, or that of one of its tests, what creeps up, and
the flaky tests with whether they were starved of CPU when they failed.
A PATH is a report, or a folder with reports anywhere below it. A damaged report
is named and left out.`,
		Example: `  brood history runs/
  brood history runs/ --html history.html --markdown "$GITHUB_STEP_SUMMARY"
  brood history runs/ --branch develop --json -`,
		Args: reportFiles(1, math.MaxInt, "a folder of reports, or reports: brood history PATH..."),
		RunE: func(_ *cobra.Command, args []string) error { return f.run(args) },
	}
	f.registerFormats(cmd, "history", func(format view.Format) bool { return format.History != nil })
	flags := cmd.Flags()
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "print only which reports are damaged")
	flags.StringVar(&f.branch, "branch", "",
		"follow the branch `NAME` (default: main, master or trunk, or else the one with the most runs)")
	return cmd
}

func (f *historyFlags) run(paths []string) error {
	files, err := folder.List(paths...)
	if err != nil {
		return err
	}
	out, err := f.openBeside(files)
	if err != nil {
		return err
	}
	h, err := f.read(files)
	if err != nil {
		return err
	}
	out.preferStdout()
	return out.writeHistory(h)
}

func (f *historyFlags) read(files []folder.File) (*history.History, error) {
	var decoder report.Decoder
	reader := folder.Reader{Decode: decoder.Read}
	progress := summary.Progress{Out: os.Stderr, Style: summary.StyleFor(os.Stderr), Label: "Reading"}
	if progress.Style.Terminal && os.Getenv("TERM") != "dumb" && !f.quiet {
		reader.Progress = progress.Show
	}
	var collector history.Collector
	damaged, err := reader.Read(files, func(file folder.File, r *report.Report) { collector.Add(file.Name(), r) })
	h := collector.History(f.branch, damaged)
	progress.Erase()
	for _, damage := range h.Damaged {
		fmt.Fprintln(os.Stderr, "brood: warning:", text.Safe(damage))
	}
	switch {
	case err != nil:
		return nil, err
	case len(h.Jobs) == 0:
		return nil, errors.New("no report could be read")
	case f.branch != "" && !collector.HasBranch(f.branch):
		return nil, fmt.Errorf("no report is of the branch %s; without --branch, brood chooses one", text.Safe(f.branch))
	}
	return h, nil
}

func (o *outputs) writeHistory(h *history.History) error {
	err := o.set.WriteHistory(h)
	if o.quiet {
		return err
	}
	return errors.Join(err, o.show(func(w io.Writer, style summary.Style) error {
		return summary.WriteHistory(w, h, style)
	}))
}
