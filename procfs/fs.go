package procfs

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

// FS is a mounted proc file system, or a directory laid out like one. It holds
// no resources and is safe for concurrent use. The zero value is [Default].
type FS struct{ root string }

// New returns the FS at root. If root does not exist, the first read fails.
func New(root string) FS { return FS{root} }

// Default returns the FS at /proc.
func Default() FS { return FS{} }

// Root returns the directory that f reads.
func (f FS) Root() string { return cmp.Or(f.root, "/proc") }

// PIDs lists the processes, in ascending order.
func (f FS) PIDs() ([]int, error) {
	return listIDs(unix.AT_FDCWD, f.Root())
}

// Self returns the caller's PID as f numbers it. It fails if f belongs to a
// PID namespace that does not contain the caller.
func (f FS) Self() (int, error) {
	link, err := os.Readlink(f.Root() + "/self")
	if err != nil {
		return 0, fmt.Errorf("find own PID: %w", err)
	}
	pid, ok := parseID(link)
	if !ok {
		return 0, fmt.Errorf("find own PID: %s/self points to %q", f.Root(), link)
	}
	return pid, nil
}

// Stat reads the stat file of whichever process has pid now, in three system
// calls. To read more than one file of a process, use [FS.Open].
func (f FS) Stat(pid int) (Stat, error) {
	if err := checkPID(pid); err != nil {
		return Stat{}, err
	}
	return parseFile(file{dir: unix.AT_FDCWD, prefix: f.dir(pid) + "/", name: "stat", pid: pid}, statParser(pid))
}

func (f FS) dir(pid int) string { return f.Root() + "/" + strconv.Itoa(pid) }

// openRoot opens the root directory. Its error never matches ErrGone, since a
// missing root says nothing about any process.
func (f FS) openRoot() (int, error) {
	fd, err := openAt(unix.AT_FDCWD, f.Root(), unix.O_DIRECTORY)
	if err != nil {
		return -1, &fs.PathError{Op: "open", Path: f.Root(), Err: err}
	}
	return fd, nil
}

// listIDs returns the entries of a directory that are named like PIDs.
func listIDs(dir int, path string) ([]int, error) {
	fd, err := openAt(dir, path, unix.O_DIRECTORY)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	defer closeFd(fd)
	buf := buffers.Get().(*buffer)
	defer buffers.Put(buf)

	var ids []int
	var names []string
	for {
		n, err := retry(func() (int, error) { return unix.Getdents(fd, buf[:]) })
		if err != nil {
			return nil, &fs.PathError{Op: "list", Path: path, Err: err}
		}
		if n == 0 {
			slices.Sort(ids)
			return slices.Compact(ids), nil
		}
		_, _, names = unix.ParseDirent(buf[:n], -1, names[:0])
		for _, name := range names {
			if id, ok := parseID(name); ok {
				ids = append(ids, id)
			}
		}
	}
}
