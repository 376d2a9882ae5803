package main

import (
	"cmp"
	"errors"
	"io"
	"math"

	"github.com/spf13/cobra"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/folder"
	"github.com/brood/brood/internal/report/sizing"
	"github.com/brood/brood/internal/view"
	"github.com/brood/brood/internal/view/summary"
)

type sizeFlags struct {
	outputFlags
	cpus   sizing.CPUs
	memory report.Size
}

func newSizeCommand() *cobra.Command {
	var f sizeFlags
	cmd := &cobra.Command{
		Use:   "size [flags] PATH...",
		Short: "Say what runner a job needs, or how many workers fit one",
		Long: `Say how much memory and how many CPUs a job needs, from reports that --json
saved, or folders of them. The answer is enough for each run and shard, and its
memory has a margin of 20%. With --cpus or --memory, say how many workers fit that
runner, or what it lacks for one. One file may be - for stdin.`,
		Example: `  brood size job.json
  brood size runs/ --cpus 4 --memory 16G
  brood size job.json --cpus 1.5 --json -`,
		Args: reportFiles(1, math.MaxInt, "one report or more, or a folder: brood size PATH..."),
		RunE: func(_ *cobra.Command, args []string) error { return f.run(args) },
	}
	f.registerFormats(cmd, "answer", func(format view.Format) bool { return format.Size != nil })
	flags := cmd.Flags()
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "print only warnings")
	flags.Var(&f.cpus, "cpus", "fit the workers to a runner with N CPUs, such as 4, 1.5 or 500m")
	flags.Var(&f.memory, "memory", "fit the workers to a runner that has SIZE free for the job, such as 7G")
	return cmd
}

func (f *sizeFlags) run(paths []string) error {
	if bytes := f.memory.Bytes; bytes != nil && *bytes == 0 {
		return usageErrorf("--memory is 0: give the runner's memory, or leave the flag out for no limit")
	}
	files, err := folder.List(paths...)
	if err != nil {
		return err
	}
	out, err := f.openBeside(files)
	if err != nil {
		return err
	}
	var runs []sizing.Run
	damaged, err := readReports(files, func(file folder.File, r *report.Report) {
		runs = append(runs, sizing.NewRun(file.Name(), r))
	})
	if err != nil || len(runs) == 0 {
		return cmp.Or(err, errors.Join(damaged...))
	}
	advice := sizing.Advise(runs, sizing.Runner{MemoryBytes: f.memory.Bytes, CPUs: f.cpus.Count})
	advice.AddDamaged(damaged)
	out.preferStdout()
	return out.writeSize(advice)
}

func (o *outputs) writeSize(advice *sizing.Advice) error {
	render := summary.WriteSize
	if o.quiet {
		render = summary.WriteQuietSize
	}
	return errors.Join(
		o.set.WriteSize(advice),
		o.show(func(w io.Writer, style summary.Style) error { return render(w, advice, style) }),
	)
}
