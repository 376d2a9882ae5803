package process

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/procfs"
)

// Dir is an open /proc/PID directory. It adds the files that package procfs does not read.
// Every read is of the same process, is bounded in size, and cannot block on a FIFO.
// Once the process has ended, errors match [procfs.ErrGone].
type Dir struct{ *procfs.Process }

// Read calls f with the directory of a process. It fails if the PID now belongs to a later process.
func Read[T any](id ID, f func(Dir) (T, error)) (T, error) { return open(id.Member(), f) }

// With is like [Read], for a function that has no result.
func With(id ID, f func(Dir) error) error {
	_, err := Read(id, func(dir Dir) (struct{}, error) { return struct{}{}, f(dir) })
	return err
}

// ReadPID is like [Read], for whichever process has the PID now.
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

// Image returns what the process runs, given its name from stat. If the arguments
// or the executable cannot be read, that field is empty and its error is set.
func (d Dir) Image(name string) (image event.Image, argsErr, executableErr error) {
	image = event.Image{Name: name, Retitled: true}
	image.Executable, executableErr = d.Executable()
	image.Args, argsErr = d.Cmdline()
	return image, argsErr, executableErr
}

// Read returns the content of one of the process's files.
func (d Dir) Read(name string) ([]byte, error) {
	content, err := readAt(int(d.Fd()), name, maxFileBytes)
	return content, d.wrapError(name, err)
}

// Open opens one of the process's files, for a caller that reads only a part of it.
func (d Dir) Open(name string) (*os.File, error) {
	fd, err := unix.Openat(int(d.Fd()), name, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, d.wrapError(name, err)
	}
	return os.NewFile(uintptr(fd), name), nil
}

// Link returns the target of a link, such as "cwd" or "ns/pid".
func (d Dir) Link(name string) (string, error) {
	target, err := readLinkAt(int(d.Fd()), name)
	return target, d.wrapError(name, err)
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
			return nil, d.wrapError("fd", fmt.Errorf("%q is not a descriptor", name))
		}
		target, err := readLinkAt(int(d.Fd()), "fd/"+name)
		switch {
		case errors.Is(err, unix.ENOENT): // It was closed after the listing.
		case err != nil:
			return nil, d.wrapError("fd", err)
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
		return nil, d.wrapError(name, err)
	}
	dir := os.NewFile(uintptr(fd), name)
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	return names, d.wrapError(name, err)
}

// Writable reports whether a descriptor is open for writing.
func (d Dir) Writable(fd int) (bool, error) {
	var link unix.Stat_t
	name := "fd/" + strconv.Itoa(fd)
	err := unix.Fstatat(int(d.Fd()), name, &link, unix.AT_SYMLINK_NOFOLLOW)
	return link.Mode&unix.S_IWUSR != 0, d.wrapError(name, err)
}

// Inode returns the number in a descriptor's target, if that is of the given kind.
// For the kind "socket", the target "socket:[4711]" gives 4711.
func Inode(target, kind string) (inode uint64, ok bool) {
	rest, hasPrefix := strings.CutPrefix(target, kind+":[")
	digits, hasSuffix := strings.CutSuffix(rest, "]")
	inode, err := strconv.ParseUint(digits, 10, 64)
	return inode, hasPrefix && hasSuffix && err == nil
}

// IsGone reports whether an error means that /proc no longer shows a process, or shows another under
// its PID. Under hidepid the process may still be alive; [ID.MayBeAlive] checks that.
func IsGone(err error) bool {
	_, reused := errors.AsType[*procfs.IdentityError](err)
	return reused || errors.Is(err, procfs.ErrGone)
}

// wrapError adds the process and the file to an error. The kernel reports a missing file and
// an ended process alike, so it reads stat to find out whether the error is [procfs.ErrGone].
func (d Dir) wrapError(name string, err error) error {
	if err == nil {
		return nil
	}
	const pfExiting = 0x4 // PF_EXITING
	stat, statErr := d.Stat()
	isEnding := stat.Ended() || stat.Flags&pfExiting != 0 && stat.Threads <= 1
	if IsGone(statErr) || statErr == nil && isEnding {
		return fmt.Errorf("process %d: %w", d.PID(), procfs.ErrGone)
	}
	return fmt.Errorf("process %d: read %s: %w", d.PID(), name, err)
}
