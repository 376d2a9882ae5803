package process

import (
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// OpenFor opens a regular file inside the process's root, on behalf of a user. The path must be one that the kernel
// has given for a file or a directory of that user's process, or lie next to one of its ancestors.
//
// The agent can read more than the user. So this follows no symbolic link, and refuses a file that the user could not
// read without a group.
func (d Dir) OpenFor(uid uint32, name string) (*os.File, error) {
	name, err := d.trimRoot(name)
	if err != nil {
		return nil, err
	}
	fd, err := d.resolveInRoot(name, 0, unix.RESOLVE_NO_SYMLINKS)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	defer unix.Close(fd)
	var st unix.Stat_t
	if err := unix.Fstat(fd, &st); err != nil {
		return nil, err
	}
	mayRead := uid == 0 || uid == st.Uid || int(uid) == os.Geteuid() || st.Mode&unix.S_IROTH != 0
	if !mayRead || st.Mode&unix.S_IFMT != unix.S_IFREG {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrPermission}
	}
	return os.Open(ownDescriptor(fd))
}
