package process

import (
	"io/fs"
	"os"
	"path"

	"golang.org/x/sys/unix"
)

// OpenFor opens a regular file inside the process's root, on behalf of a user.
//
// The agent can read more than the user. So this follows no symbolic link, and refuses a file that the user could not
// reach and read without a group.
func (d Dir) OpenFor(uid uint32, name string) (*os.File, error) {
	name, err := d.trimRoot(name)
	if err != nil {
		return nil, err
	}
	fd, err := d.reachAs(uid, name, unix.S_IROTH)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	defer unix.Close(fd)
	// The kernel's own files are empty, and a read of one can have side effects.
	if size, err := regularFileSize(fd, 1<<62); err != nil || size == 0 {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	// Without O_NONBLOCK, the file's owner could hold the call up with a lease.
	return os.OpenFile(ownDescriptor(fd), os.O_RDONLY|unix.O_NONBLOCK, 0)
}

// reachAs returns a descriptor for a clean path, if the user may search each directory on the way and has this
// permission on its end. Each step starts from the last, so that the user cannot swap a directory after its check.
func (d Dir) reachAs(uid uint32, name string, permission uint32) (fd int, err error) {
	if name == "/" {
		fd, err = d.openInRoot(name, 0)
	} else {
		var parent int
		if parent, err = d.reachAs(uid, path.Dir(name), unix.S_IXOTH); err != nil {
			return -1, err
		}
		fd, err = unix.Openat(parent, path.Base(name), unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		_ = unix.Close(parent)
	}
	if err != nil {
		return -1, err
	}
	var st unix.Stat_t
	if unix.Fstat(fd, &st) != nil || uid != st.Uid && int(uid) != os.Geteuid() && st.Mode&permission == 0 {
		_ = unix.Close(fd)
		return -1, fs.ErrPermission
	}
	return fd, nil
}
