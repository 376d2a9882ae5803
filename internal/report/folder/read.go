package folder

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// Reader reads reports one at a time, and keeps none. The zero value is ready to use.
type Reader struct {
	// Decode replaces [report.Read].
	Decode func(io.Reader) (*report.Report, error)
	// Progress, if set, is called after each file.
	Progress func(done, total int)
}

// Damaged is the error for a file that should have been a report, and cannot be read.
type Damaged struct {
	File
	Err error
}

func (d *Damaged) Error() string { return fmt.Sprintf("read %s: %v", text.Safe(d.Name()), d.Err) }
func (d *Damaged) Unwrap() error { return d.Err }

// Read calls visit for each report, and returns a [*Damaged] for each other file. It passes over other programs' files
// in a folder, but fails if a folder has nothing else.
func (reader Reader) Read(files []File, visit func(File, *report.Report)) (damaged []error, err error) {
	hasReport := map[string]bool{"": true}
	for i, file := range files {
		switch r, err := reader.load(file); {
		case err == nil:
			hasReport[file.Folder] = true
			visit(file, r)
		case !file.IsForeign():
			hasReport[file.Folder] = true
			damaged = append(damaged, &Damaged{File: file, Err: err})
		}
		if reader.Progress != nil {
			reader.Progress(i+1, len(files))
		}
	}
	for _, file := range files {
		if !hasReport[file.Folder] {
			return damaged, noReport(file.Folder)
		}
	}
	return damaged, nil
}

func (reader Reader) load(file File) (r *report.Report, err error) {
	decode := reader.Decode
	if decode == nil {
		decode = report.Read
	}
	if file.Path == Stdin {
		return decode(os.Stdin)
	}
	source, err := os.Open(file.Path)
	if err == nil {
		defer func() { _ = source.Close() }()
		r, err = decode(source)
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return r, err
}
