package output

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// newFileMode is left to the umask, as a shell's redirection is.
const newFileMode = 0o666

// checkFile opens or creates a file as writing will, because permission bits do
// not show a read-only mount and the like.
func (d *destination) checkFile() error {
	if d.file != nil {
		flags := 0
		if d.format.Append {
			flags = os.O_APPEND
		}
		file, err := openInPlace(d.path, flags)
		if err != nil {
			return err
		}
		return file.Close()
	}
	dir, _ := split(d.path)
	folder, err := os.Stat(dir)
	if err != nil {
		return err
	}
	d.folder = folder
	probe, err := createBeside(d.path, newFileMode)
	if errors.Is(err, fs.ErrNotExist) {
		return errors.New("its directory cannot hold new files; choose another path")
	} else if err != nil {
		return err
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// openInPlace neither follows a link nor waits on a FIFO that the command may
// have put at the path since the check.
func openInPlace(path string, flags int) (*os.File, error) {
	return os.OpenFile(path, flags|os.O_WRONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, newFileMode)
}

// createBeside creates a temporary file in the directory of path. Its name does not
// include the report's, which may already be as long as the file system allows.
func createBeside(path string, mode fs.FileMode) (*os.File, error) {
	dir, _ := split(path)
	return os.OpenFile(dir+".brood-"+strconv.FormatUint(rand.Uint64(), 36), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
}

func (d *destination) hasDirectory() bool {
	dir, _ := split(d.path)
	_, err := os.Stat(dir)
	return !errors.Is(err, fs.ErrNotExist)
}

// replace swaps in a whole new file. If it cannot, as in another user's
// directory or on a bind mount, it overwrites the old file in place.
func replace(path string, render func(io.Writer) error) error {
	err := replaceAtomically(path, render)
	if !errors.Is(err, fs.ErrPermission) && !errors.Is(err, unix.EROFS) && !errors.Is(err, unix.EBUSY) {
		return err
	}
	file, failure := openInPlace(path, os.O_TRUNC)
	if failure != nil {
		return err
	}
	return renderAndClose(file, render)
}

func replaceAtomically(path string, render func(io.Writer) error) error {
	old, err := os.Lstat(path)
	replacing := err == nil && old.Mode().IsRegular()
	mode := fs.FileMode(newFileMode)
	if replacing {
		mode = 0o600
	}
	file, err := createBeside(path, mode)
	if err != nil {
		return err
	}
	if replacing {
		// Only root can change the owner, and some file systems have no modes, so errors are ignored.
		if owner, ok := old.Sys().(*syscall.Stat_t); ok {
			if err := file.Chown(int(owner.Uid), int(owner.Gid)); err != nil {
				_ = file.Chown(-1, int(owner.Gid))
			}
		}
		_ = file.Chmod(old.Mode().Perm())
	}
	err = renderAndClose(file, render)
	if err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}

// appendFile adds to a file in one write, within the room that is left. The
// addition replaces an earlier one of its own, if nothing has followed that.
func (d *destination) appendFile(render renderer) error {
	file, err := openInPlace(d.path, os.O_APPEND|os.O_CREATE)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	// Jobs that share a summary must not both count on the same room. If another
	// process keeps the lock, brood writes without it rather than hang.
	_ = retry(lockTimeout, unix.EWOULDBLOCK, func() error {
		return unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	})
	info, err := file.Stat()
	if err != nil {
		return err
	}
	kept := info.Size()
	if d.appendedTo != nil && os.SameFile(d.appendedTo, info) && d.appendedTo.Size() == kept {
		kept = d.appendedAt
	}
	var addition bytes.Buffer
	if kept > 0 {
		addition.WriteString("\n\n")
	}
	room := d.format.MaxBytes
	// A file that is already over the limit cannot be one that the limit is for.
	if kept <= int64(room) {
		room -= int(kept) + addition.Len() + 1
	}
	if err := render(&addition, d.format, room); err != nil {
		return err
	}
	if kept < info.Size() {
		_ = file.Truncate(kept) // If this fails, the file has both additions.
	}
	if _, err := file.Write(addition.Bytes()); err != nil {
		return err
	}
	if after, err := file.Stat(); err == nil {
		d.appendedTo = after
		d.appendedAt = after.Size() - int64(addition.Len())
	}
	return file.Close()
}
