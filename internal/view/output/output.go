// Package output writes each of view.Formats to the file, descriptor or pipe
// that the user named. It checks the paths before a job runs, and writes after.
package output

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/diff"
	"github.com/brood/brood/internal/report/history"
	"github.com/brood/brood/internal/report/sizing"
	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/internal/view"
	"github.com/brood/brood/internal/view/summary"
)

// Paths says where each format goes, by the name of its flag. "-" is stdout.
type Paths map[string]string

// renderer writes one document in a format, within room if the format has a limit.
type renderer func(w io.Writer, format view.Format, room int) error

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
	for _, format := range view.Formats {
		d := &destination{format: format, flag: "--" + format.Flag, given: paths[format.Flag]}
		if d.given == "" {
			continue
		}
		if err := d.check(); err != nil {
			return nil, d.explain(err)
		}
		if i := slices.IndexFunc(set.destinations, d.collidesWith); i >= 0 {
			return nil, &ConflictError{Flag: set.destinations[i].flag, Other: d.flag, Path: d.given}
		}
		if slices.ContainsFunc(inputs, d.overwrites) {
			return nil, &ConflictError{Flag: d.flag, Other: "the input", Path: d.given}
		}
		set.destinations = append(set.destinations, d)
	}
	return set, nil
}

// RemoveEarlier removes the files that a report would replace, so that none can pass for the coming one.
func (s *Set) RemoveEarlier() error { return s.removeWhere(Replaced.has) }

// RemoveEarlierReports removes only those that brood wrote. It is for when no report may come, as after a mistyped
// command, where a path may name a file that the user needs.
func (s *Set) RemoveEarlierReports() {
	// RemoveEarlier, or the write, gives the same error again.
	_ = s.removeWhere(func(d *destination) bool { return Replaced.has(d) && d.holdsReport() })
}

func (s *Set) removeWhere(matches func(*destination) bool) error {
	var failures []error
	for _, d := range s.destinations {
		if !matches(d) {
			continue
		}
		if err := d.removeEarlier(); err != nil {
			failures = append(failures, d.explain(err))
		}
	}
	return errors.Join(failures...)
}

// TakesStdout reports whether an output goes to stdout.
func (s *Set) TakesStdout() bool {
	return slices.ContainsFunc(s.destinations, func(d *destination) bool { return d.kind == inherited && d.fd == stdout })
}

// write writes the regular files first, because the reader of a pipe can keep brood waiting.
func (s *Set) write(render renderer, wanted func(*destination) bool) error {
	var failures []error
	for _, files := range []bool{true, false} {
		for _, d := range s.destinations {
			if (d.kind == regular) != files || !wanted(d) {
				continue
			}
			if err := d.write(render); err != nil {
				failures = append(failures, d.explain(err))
			}
		}
	}
	return errors.Join(failures...)
}

// Part selects outputs by how often they can be written.
type Part uint8

const (
	// Replaced is the regular files that can be written again and again.
	Replaced Part = 1 << iota
	// Appended is the regular files that each write adds to.
	Appended
	// Streams is the pipes, devices and descriptors, which can be written only once.
	Streams
	All = Replaced | Appended | Streams
)

func (p Part) has(d *destination) bool {
	switch {
	case d.kind != regular:
		return p&Streams != 0
	case d.format.Append:
		return p&Appended != 0
	}
	return p&Replaced != 0
}

// Has reports whether any output is in the part.
func (s *Set) Has(part Part) bool { return slices.ContainsFunc(s.destinations, part.has) }

// WriteReport writes a report to every output, even if one fails.
func (s *Set) WriteReport(r *report.Report) error { return s.WritePart(r, All) }

// WritePart is WriteReport for some of the outputs.
func (s *Set) WritePart(r *report.Report, part Part) error {
	s.restoreDirectories(part)
	return s.write(reportRenderer(r), part.has)
}

// WriteEarly is WritePart for a report that a later one will replace. It fails on a directory that
// the job has removed, and leaves that alone, because the job may be about to create it.
func (s *Set) WriteEarly(r *report.Report, part Part) error {
	return s.write(reportRenderer(r), part.has)
}

func reportRenderer(r *report.Report) renderer {
	return func(w io.Writer, format view.Format, room int) error { return format.Report(w, r, room) }
}

// restoreDirectories creates the directories again that the command has removed.
// It ignores errors, because the write then fails with a better message.
func (s *Set) restoreDirectories(part Part) {
	for _, d := range s.destinations {
		if d.kind == regular && part.has(d) {
			dir, _ := split(d.path)
			_ = os.MkdirAll(dir, 0o777)
		}
	}
}

// WriteDiff is WriteReport for a diff. Every output's format must have a Diff.
func (s *Set) WriteDiff(d *diff.Diff) error {
	return s.write(func(w io.Writer, format view.Format, room int) error { return format.Diff(w, d, room) }, All.has)
}

// WriteSize is WriteReport for the advice of brood size. Every output's format must have a Size.
func (s *Set) WriteSize(a *sizing.Advice) error {
	return s.write(func(w io.Writer, format view.Format, room int) error { return format.Size(w, a, room) }, All.has)
}

// WriteHistory is WriteReport for a history. Every output's format must have a History.
func (s *Set) WriteHistory(h *history.History) error {
	return s.write(func(w io.Writer, format view.Format, room int) error { return format.History(w, h, room) }, All.has)
}

// Show lets render write to stdout or stderr, in the style that suits it. A
// reader that has gone is an error, not a SIGPIPE that would hide a status.
func Show(file *os.File, render func(io.Writer, summary.Style) error) error {
	conn, err := file.SyscallConn()
	if err != nil {
		return err
	}
	var dup *os.File
	controlErr := conn.Control(func(fd uintptr) { dup, err = duplicate(int(fd)) })
	if controlErr != nil || err != nil {
		return errors.Join(controlErr, err)
	}
	return renderAndClose(dup, func(w io.Writer) error { return render(w, summary.StyleFor(file)) })
}

func renderAndClose(file io.WriteCloser, render func(io.Writer) error) error {
	buffered := bufio.NewWriterSize(file, 64<<10)
	err := render(buffered)
	if err == nil {
		err = buffered.Flush()
	}
	return cmp.Or(err, file.Close())
}
