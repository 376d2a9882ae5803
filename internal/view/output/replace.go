package output

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"strconv"
	"syscall"

	"github.com/brood/brood/internal/report"
	"golang.org/x/sys/unix"
)

// isPinned reports whether an error says that a file's name cannot be changed, as in another user's directory or on
// a bind mount. The file itself may still be writable.
func isPinned(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, unix.EROFS) || errors.Is(err, unix.EBUSY)
}

// holdsReport reports whether the file begins as brood's JSON or web page does.
func (d *destination) holdsReport() bool {
	file, err := os.Open(d.path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	start, _ := io.ReadAll(io.LimitReader(file, 2*report.MaxHeaderBytes))
	begins := func(prefix, sign string) bool {
		return bytes.HasPrefix(start, []byte(prefix)) && bytes.Contains(start, []byte(sign))
	}
	return begins("{", report.Schema) || begins("<!doctype html>", "<title>brood: ")
}

// removeEarlier removes the file that the check has found, or empties it if its name is pinned. A link to it stays.
func (d *destination) removeEarlier() error {
	if now, err := os.Lstat(d.path); err != nil || d.file == nil || !os.SameFile(now, d.file) {
		return nil
	}
	err := unix.Unlink(d.path)
	if !isPinned(err) {
		return err
	}
	file, err := openInPlace(d.path, os.O_TRUNC)
	if err != nil {
		return err
	}
	return file.Close()
}

// replace swaps in a whole new file, or else overwrites the old one in place.
func (d *destination) replace(render func(io.Writer) error) error {
	err := d.replaceAtomically(render)
	if !isPinned(err) {
		return err
	}
	// Rendering comes first, so that the file is incomplete for as short a time as can be.
	var content bytes.Buffer
	if err := render(&content); err != nil {
		return err
	}
	file, failure := openInPlace(d.path, os.O_TRUNC)
	if failure != nil {
		return err
	}
	_, err = content.WriteTo(file)
	return errors.Join(err, file.Close())
}

func (d *destination) replaceAtomically(render func(io.Writer) error) error {
	// The new file gets the owner and the mode of the one that it replaces, or of the one that was removed.
	model := d.file
	if old, err := os.Lstat(d.path); err == nil && old.Mode().IsRegular() {
		model = old
	}
	mode := fs.FileMode(newFileMode)
	if model != nil {
		mode = 0o600
	}
	fill := func(file *os.File) error {
		if model != nil {
			copyOwnerAndMode(file, model)
		}
		return renderAndClose(file, render)
	}
	temporary, err := writeUnnamed(d.path, mode, fill)
	if errors.Is(err, errors.ErrUnsupported) {
		temporary, err = writeNamed(d.path, mode, fill)
	}
	if err == nil {
		err = os.Rename(temporary, d.path)
	}
	if err != nil && temporary != "" {
		_ = os.Remove(temporary)
	}
	return err
}

// copyOwnerAndMode ignores errors, because only root can change the owner, and some file systems have no modes.
func copyOwnerAndMode(file *os.File, model fs.FileInfo) {
	if owner, ok := model.Sys().(*syscall.Stat_t); ok {
		if err := file.Chown(int(owner.Uid), int(owner.Gid)); err != nil {
			_ = file.Chown(-1, int(owner.Gid))
		}
	}
	_ = file.Chmod(model.Mode().Perm())
}

// writeUnnamed fills a file that gets its temporary name only when it is whole. So a job that lists or cleans the
// directory hardly ever meets it, and a killed brood leaves nothing behind.
func writeUnnamed(path string, mode fs.FileMode, fill func(*os.File) error) (temporary string, err error) {
	dir, _ := split(path)
	file, err := os.OpenFile(dir, os.O_WRONLY|unix.O_TMPFILE, mode)
	if err != nil {
		return "", errors.ErrUnsupported
	}
	defer func() { _ = file.Close() }()
	writer, err := duplicate(int(file.Fd()))
	if err != nil {
		return "", err
	}
	if err := fill(writer); err != nil {
		return "", err
	}
	temporary = nameBeside(path)
	descriptor := "/proc/self/fd/" + strconv.Itoa(int(file.Fd()))
	if unix.Linkat(unix.AT_FDCWD, descriptor, unix.AT_FDCWD, temporary, unix.AT_SYMLINK_FOLLOW) != nil {
		return "", errors.ErrUnsupported
	}
	return temporary, nil
}

func writeNamed(path string, mode fs.FileMode, fill func(*os.File) error) (temporary string, err error) {
	file, err := createBeside(path, mode)
	if err != nil {
		return "", err
	}
	return file.Name(), fill(file)
}
