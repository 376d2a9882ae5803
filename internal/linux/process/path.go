package process

import (
	"errors"
	"path"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// FileID identifies a file, whatever path leads to it.
type FileID struct{ Device, Inode uint64 }

// FileIDOf returns the identity of an open file.
func FileIDOf(fd int) (FileID, error) {
	var st unix.Stat_t
	err := unix.Fstat(fd, &st)
	return FileID{st.Dev, st.Ino}, err
}

// Resolve finds a directory as the process would: inside its root and its mount
// namespace. It returns the path with all symbolic links resolved.
func (d Dir) Resolve(dir string) (resolved string, id FileID, err error) {
	fd, err := d.openInRoot(dir, unix.O_DIRECTORY)
	if err != nil {
		return "", id, err
	}
	defer unix.Close(fd)
	if resolved, err = readLinkAt(unix.AT_FDCWD, ownDescriptor(fd)); err != nil {
		return "", id, err
	}
	if resolved, err = d.trimRoot(resolved); err != nil {
		return "", id, err
	}
	id, err = FileIDOf(fd)
	return resolved, id, err
}

// WorkingDir returns the process's current directory, as the process itself sees the path.
func (d Dir) WorkingDir() (string, error) {
	dir, err := d.Link("cwd")
	if err != nil {
		return "", err
	}
	return d.trimRoot(dir)
}

// trimRoot removes the process's chroot directory from the start of a path that /proc has shown.
func (d Dir) trimRoot(name string) (string, error) {
	root, err := d.Link("root")
	return path.Join("/", strings.TrimPrefix(name, root)), err
}

// ReadInRoot reads a file inside the process's root, at a path that is not trusted. It opens only
// a regular file of 1 to limit bytes, since merely opening a device can have side effects.
func (d Dir) ReadInRoot(name string, limit int64) ([]byte, error) {
	fd, err := d.openInRoot(name, unix.O_NOFOLLOW)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	size, err := regularFileSize(fd, limit)
	if err != nil {
		return nil, err
	}
	// This also refuses the kernel's own files, such as /proc/kmsg, where a read consumes data.
	if size == 0 {
		return nil, errors.New("empty")
	}
	return readAt(unix.AT_FDCWD, ownDescriptor(fd), limit)
}

// maxOpenTries keeps a user who renames files without pause from holding brood up.
const maxOpenTries = 128

func (d Dir) openInRoot(name string, flags uint64) (int, error) {
	root, err := unix.Openat(int(d.Fd()), "root", unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return -1, d.wrapError("root", err)
	}
	defer unix.Close(root)
	how := unix.OpenHow{
		Flags:   flags | unix.O_PATH | unix.O_CLOEXEC,
		Resolve: unix.RESOLVE_IN_ROOT | unix.RESOLVE_NO_MAGICLINKS,
	}
	// The kernel gives up at ".." if anything on the host has been renamed or mounted since the call began.
	for try := 1; ; try++ {
		if fd, err := unix.Openat2(root, name, &how); !errors.Is(err, unix.EAGAIN) || try == maxOpenTries {
			return fd, err
		}
	}
}

func ownDescriptor(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }
