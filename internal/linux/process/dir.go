package process

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/procfs"
)

// maxBytes has room for a TCP table of 400,000 sockets.
const maxBytes = 64 << 20

// Dir is an open /proc/PID, with the files that package procfs leaves out. All
// that is read through it concerns one process, and no read blocks on a FIFO or
// is unbounded. Its errors match [procfs.ErrGone] once the process has ended.
type Dir struct{ *procfs.Process }

// Read calls f with the directory of this very process, and never with that of
// a later one that has its PID.
func Read[T any](id ID, f func(Dir) (T, error)) (T, error) { return open(id.Member(), f) }

// With is [Read] for work that has no result.
func With(id ID, f func(Dir) error) error {
	_, err := Read(id, func(dir Dir) (struct{}, error) { return struct{}{}, f(dir) })
	return err
}

// ReadPID is [Read] for whichever process has the PID now.
func ReadPID[T any](pid int, f func(Dir) (T, error)) (T, error) {
	return open(procfs.Member{PID: pid}, f)
}

func open[T any](member procfs.Member, f func(Dir) (T, error)) (value T, err error) {
	process, err := procfs.Default().Open(member)
	if err != nil {
		return value, err
	}
	defer process.Close()
	return f(Dir{process})
}

// Inspect returns the stat and the status of one process.
func Inspect(member procfs.Member) (stat procfs.Stat, status procfs.Status, err error) {
	status, err = open(member, func(dir Dir) (procfs.Status, error) {
		if stat, err = dir.Stat(); err != nil {
			return procfs.Status{}, err
		}
		return dir.Status()
	})
	return stat, status, err
}

// Image returns what the process runs, given its name from stat. A part that
// cannot be read is left empty, and has its error.
func (d Dir) Image(name string) (image event.Image, argsErr, executableErr error) {
	image = event.Image{Name: name, Retitled: true}
	image.Executable, executableErr = d.Executable()
	image.Args, argsErr = d.Cmdline()
	return image, argsErr, executableErr
}

// ReadFile reads a regular file that belongs to no process, such as /proc/meminfo.
func ReadFile(path string) ([]byte, error) {
	content, err := readAt(unix.AT_FDCWD, path, maxBytes)
	if err != nil {
		return nil, &fs.PathError{Op: "read", Path: path, Err: err}
	}
	return content, nil
}

// Read returns the content of one of the process's files.
func (d Dir) Read(name string) ([]byte, error) {
	content, err := readAt(int(d.Fd()), name, maxBytes)
	return content, d.explain(name, err)
}

// Link returns the target of a link, such as "cwd" or "ns/pid".
func (d Dir) Link(name string) (string, error) {
	target, err := readLinkAt(int(d.Fd()), name)
	return target, d.explain(name, err)
}

// Descriptors maps each open descriptor to its link's target: a path, or a
// name such as "socket:[4711]".
func (d Dir) Descriptors() (map[int]string, error) {
	names, err := d.list("fd")
	if err != nil {
		return nil, err
	}
	targets := make(map[int]string, len(names))
	for _, name := range names {
		number, err := strconv.Atoi(name)
		if err != nil {
			return nil, d.explain("fd", fmt.Errorf("%q is no descriptor", name))
		}
		target, err := readLinkAt(int(d.Fd()), "fd/"+name)
		switch {
		case errors.Is(err, unix.ENOENT): // closed meanwhile
		case err != nil:
			return nil, d.explain("fd", err)
		default:
			targets[number] = target
		}
	}
	return targets, nil
}

// list returns the names in one of the process's directories.
func (d Dir) list(name string) ([]string, error) {
	fd, err := unix.Openat(int(d.Fd()), name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, d.explain(name, err)
	}
	dir := os.NewFile(uintptr(fd), name)
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	return names, d.explain(name, err)
}

// Writable reports whether a descriptor is open for writing.
func (d Dir) Writable(fd int) (bool, error) {
	var link unix.Stat_t
	name := "fd/" + strconv.Itoa(fd)
	err := unix.Fstatat(int(d.Fd()), name, &link, unix.AT_SYMLINK_NOFOLLOW)
	return link.Mode&unix.S_IWUSR != 0, d.explain(name, err)
}

// Inode returns the number in a descriptor's target of the given kind, such as
// "socket" or "pipe".
func Inode(target, kind string) (inode uint64, ok bool) {
	rest, opened := strings.CutPrefix(target, kind+":[")
	digits, closed := strings.CutSuffix(rest, "]")
	inode, err := strconv.ParseUint(digits, 10, 64)
	return inode, opened && closed && err == nil
}

// IsGone reports whether an error means that /proc no longer shows a process,
// whether or not another has its PID now. Only [ID.Look] tells that it has ended.
func IsGone(err error) bool {
	_, reused := errors.AsType[*procfs.IdentityError](err)
	return reused || errors.Is(err, procfs.ErrGone)
}

// explain tells a file that is missing from a process that is.
func (d Dir) explain(name string, err error) error {
	if err == nil {
		return nil
	}
	if stat, statErr := d.Stat(); IsGone(statErr) || statErr == nil && (stat.Ended() || stat.Flags&exiting != 0 && stat.Threads <= 1) {
		return fmt.Errorf("process %d: %w", d.PID(), procfs.ErrGone)
	}
	return fmt.Errorf("process %d: read %s: %w", d.PID(), name, err)
}

// exiting is the kernel's PF_EXITING.
const exiting = 0x4

func readAt(dir int, name string, limit int64) ([]byte, error) {
	fd, err := unix.Openat(dir, name, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	if err := checkRegular(fd, limit); err != nil {
		return nil, err
	}
	content, err := io.ReadAll(io.LimitReader(rawReader(fd), limit+1))
	if int64(len(content)) > limit {
		return nil, errTooLarge
	}
	return content, err
}

var errTooLarge = errors.New("too large")

func checkRegular(fd int, limit int64) error {
	var st unix.Stat_t
	switch err := unix.Fstat(fd, &st); {
	case err != nil:
		return err
	case st.Mode&unix.S_IFMT != unix.S_IFREG:
		return errors.New("not a regular file")
	case st.Size > limit:
		return errTooLarge
	}
	return nil
}

// rawReader fails where an os.File would wait for data.
type rawReader int

func (fd rawReader) Read(buf []byte) (int, error) {
	n, err := unix.Read(int(fd), buf)
	if n == 0 && err == nil {
		err = io.EOF
	}
	return max(n, 0), err
}

func readLinkAt(dir int, name string) (string, error) {
	var buf [unix.PathMax]byte
	n, err := unix.Readlinkat(dir, name, buf[:])
	if err != nil {
		return "", err
	}
	return string(buf[:n]), nil
}
