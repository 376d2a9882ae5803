package procfs

import (
	"bytes"
	"errors"
	"io/fs"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Member names a process.
type Member struct {
	PID int
	// StartTicks binds the member to the process that started at that tick
	// (see [Stat]). If it is nil, the member is whichever process has the PID.
	StartTicks *uint64
}

// Process is an open /proc/PID directory. All reads go through it, so they are
// all of one process: once that is gone they fail with [ErrGone], even if its
// PID is in use again. Reads may be concurrent with each other, but not with Close.
type Process struct {
	pid int
	fd  int
}

// Open opens a process, which the caller must close. It returns an
// [IdentityError] if m is bound and its PID names another process.
func (f FS) Open(m Member) (*Process, error) {
	if err := checkPID(m.PID); err != nil {
		return nil, err
	}
	p, err := openProcess(unix.AT_FDCWD, f.dir(m.PID), m.PID)
	if err != nil || m.StartTicks == nil {
		return p, err
	}
	if _, err := p.identify(m.StartTicks); err != nil {
		closeFd(p.fd)
		return nil, err
	}
	return p, nil
}

func openProcess(dir int, path string, pid int) (*Process, error) {
	fd, err := openAt(dir, path, unix.O_DIRECTORY)
	if err != nil {
		return nil, file{name: "its directory", pid: pid}.wrapError(err)
	}
	return &Process{pid, fd}, nil
}

// identify reads the lineage. It fails if startTicks is given and differs.
func (p *Process) identify(startTicks *uint64) (lineage, error) {
	found, err := readLineage(p.file("stat"))
	if err == nil && startTicks != nil && *startTicks != found.startTicks {
		err = &IdentityError{PID: p.pid, WantTicks: *startTicks, GotTicks: found.startTicks}
	}
	return found, err
}

// Close releases the directory. A second call returns [fs.ErrClosed].
func (p *Process) Close() error {
	if p.fd < 0 {
		return fs.ErrClosed
	}
	fd := p.fd
	p.fd = -1
	return unix.Close(fd)
}

// PID returns the PID that the process was opened by.
func (p *Process) PID() int { return p.pid }

// Fd returns the directory's descriptor, for openat or pidfd_send_signal. It
// is valid until Close.
func (p *Process) Fd() uintptr { return uintptr(p.fd) }

func (p *Process) file(name string) file { return file{dir: p.fd, name: name, pid: p.pid} }

// Cmdline returns the command line as the process shows it: arguments that
// each end in NUL, unless it has rewritten them. It is empty for a zombie or a
// kernel thread, and for a moment during exec.
func (p *Process) Cmdline() ([]byte, error) {
	return fromLiveThread(p, "cmdline", func(f file) ([]byte, bool, error) {
		line, err := parseFile(f, func(data []byte) ([]byte, error) { return bytes.Clone(data), nil })
		return line, len(line) > 0, err
	})
}

// Executable returns the path of the program, in the process's own mount
// namespace and without the " (deleted)" that marks a removed file. It needs
// the right to trace the process. A zombie or a kernel thread has no program,
// and the error then matches [ErrGone].
func (p *Process) Executable() (string, error) {
	path, err := fromLiveThread(p, "exe", readLink)
	if err == nil && path == "" {
		err = p.file("exe").wrapError(unix.ENOENT)
	}
	return strings.TrimSuffix(path, " (deleted)"), err
}

func readLink(f file) (target string, found bool, err error) {
	buf := buffers.Get().(*buffer) // longer than PATH_MAX
	defer buffers.Put(buf)
	n, err := retry(func() (int, error) { return unix.Readlinkat(f.dir, f.name, buf[:]) })
	if errors.Is(err, unix.ENOENT) {
		return "", false, nil
	}
	if err != nil {
		return "", false, f.wrapError(err)
	}
	return string(buf[:n]), true, nil
}

// fromLiveThread reads a file that describes the address space. Once the main thread
// has ended, the file in the process's directory is blank, and read must report it as
// not found. The same file of each other thread is then tried. If all are blank, the
// first result is returned.
func fromLiveThread[T any](p *Process, name string, read func(file) (value T, found bool, err error)) (T, error) {
	own, found, ownErr := read(p.file(name))
	// The files of an ended main thread belong to root, so the process's own user
	// may be denied those and still read the files of a live thread.
	if found && ownErr == nil || ownErr != nil && !errors.Is(ownErr, fs.ErrPermission) {
		return own, ownErr
	}
	threads, err := listIDs(p.fd, "task")
	if err != nil {
		err = p.file("task").wrapError(err)
		if ownErr == nil && !errors.Is(err, ErrGone) {
			return own, err
		}
	}
	for _, tid := range threads {
		if tid == p.pid {
			continue
		}
		value, found, err := read(p.file("task/" + strconv.Itoa(tid) + "/" + name))
		if found && err == nil || err != nil && !errors.Is(err, ErrGone) {
			return value, err
		}
	}
	return own, ownErr
}
