// Package output delivers a report to the places that the user named.
package output

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/internal/view/markdown"
	"github.com/brood/brood/internal/view/page"
	"github.com/brood/brood/internal/view/summary"
)

// Paths says where each format goes: "-" is stdout, and empty is nowhere.
type Paths struct {
	JSON, HTML, Markdown string
}

// Renderers make each format of one document.
type Renderers struct {
	JSON, HTML func(io.Writer) error
	// Markdown must stay within a number of bytes.
	Markdown func(w io.Writer, room int) error
}

// Set is outputs that were found to be writable. It holds no descriptor, so a
// command can inherit none, and there is nothing to close.
type Set struct {
	destinations []*destination
}

// ConflictError says that an output would overwrite another, or an input.
type ConflictError struct{ Flag, Other, Path string }

func (e *ConflictError) Error() string {
	return fmt.Sprintf("%s and %s both name %s: give each a file of its own", e.Flag, e.Other, text.Safe(e.Path))
}

// Check proves that every path can be written, and changes nothing. No output
// may be one of the inputs.
func Check(paths Paths, inputs ...string) (*Set, error) {
	set := &Set{}
	for _, d := range []*destination{
		{flag: "--json", given: paths.JSON}, {flag: "--html", given: paths.HTML}, {flag: "--markdown", given: paths.Markdown},
	} {
		if d.given == "" {
			continue
		}
		if err := d.check(); err != nil {
			return nil, d.explain(err)
		}
		if i := slices.IndexFunc(set.destinations, d.collidesWith); i >= 0 {
			return nil, &ConflictError{set.destinations[i].flag, d.flag, d.given}
		}
		if slices.ContainsFunc(inputs, d.overwrites) {
			return nil, &ConflictError{d.flag, "the input", d.given}
		}
		set.destinations = append(set.destinations, d)
	}
	return set, nil
}

// TakesStdout reports whether an output goes to stdout.
func (s *Set) TakesStdout() bool {
	return slices.ContainsFunc(s.destinations, func(d *destination) bool { return d.kind == inherited && d.fd == stdout })
}

// Write writes every output, even if one fails. Files come before pipes, whose
// readers can keep brood waiting.
func (s *Set) Write(renderers Renderers) error {
	var failures []error
	for _, files := range []bool{true, false} {
		for _, d := range s.destinations {
			if (d.kind == regular) != files {
				continue
			}
			if err := d.write(renderers); err != nil {
				failures = append(failures, d.explain(err))
			}
		}
	}
	return errors.Join(failures...)
}

// WriteReport is Write for a job's report.
func (s *Set) WriteReport(r *report.Report) error {
	return s.Write(Renderers{
		JSON:     func(w io.Writer) error { return report.WriteJSON(w, r) },
		HTML:     func(w io.Writer) error { return page.Write(w, r) },
		Markdown: func(w io.Writer, room int) error { return markdown.Write(w, r, room) },
	})
}

// Show lets render write to stdout or stderr, in the style that suits it. A
// reader that has gone is an error, not a SIGPIPE that would hide a status.
func Show(file *os.File, render func(io.Writer, summary.Style) error) error {
	conn, err := file.SyscallConn()
	if err != nil {
		return err
	}
	var twin *os.File
	if failure := conn.Control(func(fd uintptr) { twin, err = duplicate(int(fd)) }); failure != nil || err != nil {
		return errors.Join(failure, err)
	}
	return fill(twin, func(w io.Writer) error { return render(w, summary.StyleFor(file)) })
}

// fill renders into a file and closes it.
func fill(file io.WriteCloser, render func(io.Writer) error) error {
	buffered := bufio.NewWriterSize(file, 64<<10)
	err := render(buffered)
	if err == nil {
		err = buffered.Flush()
	}
	if closing := file.Close(); err == nil {
		err = closing
	}
	return err
}
