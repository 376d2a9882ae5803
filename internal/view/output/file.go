package output

import (
	"bytes"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"strconv"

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

// createBeside creates a temporary file in the directory of path.
func createBeside(path string, mode fs.FileMode) (*os.File, error) {
	return os.OpenFile(nameBeside(path), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
}

// nameBeside does not include the report's name, which may already be as long as the file system allows.
func nameBeside(path string) string {
	dir, _ := split(path)
	return dir + ".brood-" + strconv.FormatUint(rand.Uint64(), 36)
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
