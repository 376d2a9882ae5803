package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/mattn/go-isatty"
	"github.com/spf13/cobra"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/folder"
)

// reportFiles accepts from minFiles to maxFiles arguments, of which one may be stdin.
func reportFiles(minFiles, maxFiles int, usage string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		first := slices.Index(args, folder.Stdin)
		switch {
		case len(args) < minFiles || len(args) > maxFiles:
			return fmt.Errorf("name %s", usage)
		case first < 0:
		case slices.Contains(args[first+1:], folder.Stdin):
			return errors.New("only one report can come from stdin")
		case isatty.IsTerminal(os.Stdin.Fd()):
			return errors.New("stdin is a terminal: pipe a report in, or name its file")
		}
		return nil
	}
}

// readReports calls visit for each report. It returns an error for each damaged one in a folder, and fails if a file
// that the user has named cannot be read.
func readReports(files []folder.File, visit func(folder.File, *report.Report)) (damaged []error, err error) {
	damaged, err = folder.Reader{}.Read(files, visit)
	for _, failure := range damaged {
		if d, ok := errors.AsType[*folder.Damaged](failure); ok && d.Folder == "" {
			return nil, failure
		}
	}
	return damaged, err
}

func loadReport(path string) (r *report.Report, err error) {
	_, err = readReports([]folder.File{{Path: path}}, func(_ folder.File, read *report.Report) { r = read })
	return r, err
}

// openBeside is [outputFlags.open] for a command that reads these files. An output may replace another program's file
// in a folder, such as the one that it wrote the last time.
func (f *outputFlags) openBeside(files []folder.File) (*outputs, error) {
	out, err := f.open(folder.Paths(files)...)
	if err == nil {
		return out, nil
	}
	return f.open(folder.Paths(slices.DeleteFunc(slices.Clone(files), folder.File.IsForeign))...)
}
