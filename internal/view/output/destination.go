package output

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/internal/view"
)

type kind int

const (
	// regular is a file that is replaced or appended to, and may not exist yet.
	regular kind = iota
	// inherited is one of brood's own descriptors.
	inherited
	// stream is a FIFO, a device, or another process's descriptor.
	stream
)

const (
	stdout = 1
	// maxLinks is the kernel's own bound on a chain of symbolic links.
	maxLinks = 40
)

// destination is where one format goes.
type destination struct {
	format view.Format
	// flag and given are the flag and its path as the user wrote them.
	flag, given string
	kind        kind
	// path does not end in a link, nor depend on the working directory.
	path string
	fd   int
	// file is what the path led to at the check, or nil. In that case folder is its directory.
	file, folder fs.FileInfo
	// appendedTo is the file after brood last appended to it, and appendedAt the offset of that addition.
	appendedTo fs.FileInfo
	appendedAt int64
}

// check finds out the kind of the destination, and whether it can be written.
func (d *destination) check() error {
	if d.given == "-" {
		return d.checkDescriptor(stdout)
	}
	// The kernel follows the links first, so that its protections hold.
	var err error
	d.file, err = os.Stat(d.given)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	d.path = absolute(d.given)
	for range maxLinks {
		dir, name := split(d.path)
		if fd, err := strconv.Atoi(name); err == nil && isInProc(dir) {
			if !sameFile(dir, "/proc/self/fd") {
				return d.checkStream()
			}
			return d.checkDescriptor(fd)
		}
		target, err := os.Readlink(d.path)
		if err != nil {
			break
		}
		d.path = target
		if !filepath.IsAbs(target) {
			d.path = dir + target
		}
	}
	switch {
	case strings.HasSuffix(d.path, "/"), d.file != nil && d.file.IsDir():
		return unix.EISDIR
	case d.file == nil, d.file.Mode().IsRegular():
		return d.checkFile()
	}
	return d.checkStream()
}

// absolute makes a path absolute, so that it still works if the command deletes the working
// directory and creates it again. filepath.Abs would wrongly remove "link/..".
func absolute(path string) string {
	if dir, err := os.Getwd(); err == nil && !filepath.IsAbs(path) && sameFile(dir, ".") {
		return strings.TrimSuffix(dir, "/") + "/" + path
	}
	return path
}

// split is filepath.Split with a directory that is never empty.
func split(path string) (dir, name string) {
	dir, name = filepath.Split(path)
	if dir == "" {
		dir = "./"
	}
	return dir, name
}

// isInProc reports whether a directory is in /proc, where a link with a number for a name is a descriptor.
func isInProc(dir string) bool {
	var filesystem unix.Statfs_t
	return unix.Statfs(dir, &filesystem) == nil && filesystem.Type == unix.PROC_SUPER_MAGIC
}

func sameFile(a, b string) bool {
	first, err := os.Stat(a)
	if err != nil {
		return false
	}
	second, err := os.Stat(b)
	return err == nil && os.SameFile(first, second)
}

func (d *destination) collidesWith(other *destination) bool {
	switch {
	case d.kind == inherited && other.kind == inherited && d.fd == other.fd:
		return true
	case d.file != nil && other.file != nil:
		// A terminal or /dev/null can take any number of outputs.
		return os.SameFile(d.file, other.file) && d.file.Mode()&fs.ModeCharDevice == 0
	case d.folder != nil && other.folder != nil:
		return os.SameFile(d.folder, other.folder) && filepath.Base(d.path) == filepath.Base(other.path)
	}
	return false
}

func (d *destination) overwrites(input string) bool {
	return d.kind == regular && input != "-" && sameFile(d.path, input)
}

func (d *destination) write(render renderer) error {
	if d.kind == regular && d.format.Append {
		return d.appendFile(render)
	}
	whole := func(w io.Writer) error { return render(w, d.format, d.format.MaxBytes) }
	if d.kind == regular {
		return d.replace(whole)
	}
	file, err := d.openStream()
	if err != nil {
		return err
	}
	return renderAndClose(file, whole)
}

// explain names the flag, the path, the cause and the fix.
func (d *destination) explain(err error) error {
	errno, isErrno := errors.AsType[unix.Errno](err)
	if isErrno {
		err = errno
	}
	dir, _ := split(d.given)
	if d.path != "" && d.path != absolute(d.given) {
		dir, _ = split(d.path)
	}
	var fix string
	switch {
	case errors.Is(err, unix.ENOENT) && d.kind == regular:
		fix = "; create the directory " + text.Safe(dir) + " first"
	case errors.Is(err, fs.ErrPermission):
		fix = fmt.Sprintf("; choose a path that user %d may write", os.Geteuid())
	case errors.Is(err, unix.EISDIR):
		fix = "; name a file in it"
	case errors.Is(err, unix.ENOSPC), errors.Is(err, unix.EDQUOT):
		fix = "; free some space, or choose another path"
	case errors.Is(err, unix.EPIPE):
		fix = "; its reader left before the end"
	case isErrno:
		fix = "; choose another path"
	}
	return fmt.Errorf("cannot write %s %s: %w%s", d.flag, text.Safe(d.given), err, fix)
}
