package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/view"
	"github.com/brood/brood/internal/view/output"
	"github.com/brood/brood/internal/view/summary"
)

// outputFlags say where a command's report goes.
type outputFlags struct {
	paths output.Paths
	quiet bool
}

func (f *outputFlags) register(cmd *cobra.Command) {
	f.registerFormats(cmd, "report", func(view.Format) bool { return true })
	cmd.Flags().BoolVarP(&f.quiet, "quiet", "q", false,
		"print no summary, only warnings, failed and unproven gates, and tests that failed while starved of CPU")
}

// registerFormats adds a flag for each format that is offered. noun is what the help calls the output.
func (f *outputFlags) registerFormats(cmd *cobra.Command, noun string, isOffered func(view.Format) bool) {
	if f.paths == nil {
		f.paths = output.Paths{}
	}
	for _, format := range view.Formats {
		if isOffered(format) {
			cmd.Flags().Var(pathValue{f.paths, format.Flag}, format.Flag, fmt.Sprintf(format.Help, noun))
		}
	}
}

// open checks every path, and that none is one of the inputs. It changes no
// file and keeps none open.
func (f *outputFlags) open(inputs ...string) (*outputs, error) {
	set, err := output.Check(f.paths, inputs...)
	if _, ok := errors.AsType[*output.ConflictError](err); ok {
		return nil, usageErrorf("%w", err)
	} else if err != nil {
		return nil, err
	}
	return &outputs{set: set, quiet: f.quiet, screen: os.Stderr}, nil
}

// outputs are the destinations of one report, which have been checked to be writable.
type outputs struct {
	set   *output.Set
	quiet bool
	// screen gets the summary.
	screen *os.File
}

// preferStdout sends the summary to stdout, unless another output goes there.
// It is for a command whose result is the summary.
func (o *outputs) preferStdout() {
	if !o.quiet && !o.set.TakesStdout() {
		o.screen = os.Stdout
	}
}

// write writes every output, even if one fails, and then the summary.
func (o *outputs) write(r *report.Report) error {
	render := summary.Renderer(o.quiet)
	return errors.Join(
		o.set.WriteReport(r),
		o.show(func(w io.Writer, style summary.Style) error { return render(w, r, style) }),
	)
}

// show prints a summary. It ignores a reader that closed the pipe early, and any
// failure of stderr, which is where the error would have to be printed.
func (o *outputs) show(render func(io.Writer, summary.Style) error) error {
	err := output.Show(o.screen, render)
	if o.screen != os.Stderr && !errors.Is(err, syscall.EPIPE) {
		return err
	}
	return nil
}

// pathValue is the value of an output flag. It refuses an empty path and one that looks like
// a flag, because `--json $UNSET` in a shell gives one of the two.
type pathValue struct {
	paths output.Paths
	flag  string
}

func (p pathValue) Set(path string) error {
	if path == "" || strings.HasPrefix(path, "--") {
		return errors.New("it needs a file's name, or - for stdout")
	}
	p.paths[p.flag] = path
	return nil
}

func (p pathValue) String() string { return p.paths[p.flag] }
func (pathValue) Type() string     { return "FILE" }
