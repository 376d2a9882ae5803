package procfs

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// maxFileBytes is above the size of the largest file that this package reads:
// a command line of 6 MiB.
const maxFileBytes = 8 << 20

type buffer [16 << 10]byte

var buffers = sync.Pool{New: func() any { return new(buffer) }}

// file names one file of a process.
type file struct {
	dir    int    // the descriptor that the path starts from
	prefix string // the path from there to the process's directory
	name   string
	pid    int
}

// parseFile calls parse with the content of f. The buffer is reused, so parse must not keep it.
func parseFile[T any](f file, parse func([]byte) (T, error)) (T, error) {
	buf := buffers.Get().(*buffer)
	defer buffers.Put(buf)

	var zero T
	data, err := f.read(buf[:])
	if err != nil {
		return zero, f.wrapError(err)
	}
	value, err := parse(data)
	if err != nil {
		return zero, f.wrapError(err)
	}
	return value, nil
}

// read returns the content, in buf if it fits. It treats a short read as the end of
// the file, which saves one system call in four. That is right for regular files and
// for these files of /proc, except for "children", which comes a page at a time.
func (f file) read(buf []byte) ([]byte, error) {
	fd, err := openAt(f.dir, f.prefix+f.name, 0)
	if err != nil {
		return nil, err
	}
	defer closeFd(fd)

	size := 0
	for {
		n, err := retry(func() (int, error) { return unix.Read(fd, buf[size:]) })
		if size == 0 && n <= 0 && isIrregular(fd) {
			return nil, malformed("", "is not a regular file")
		}
		if err != nil {
			return nil, err
		}
		size += n
		if size > maxFileBytes {
			return nil, malformed("", fmt.Sprintf("is larger than %d MiB", maxFileBytes>>20))
		}
		if size == len(buf) {
			buf = append(buf, make([]byte, min(size, maxFileBytes+1-size))...)
		} else if n == 0 || !strings.HasSuffix(f.name, "/children") {
			return buf[:size], nil
		}
	}
}

// wrapError adds the process and the file to an error, and turns a missing file into [ErrGone].
func (f file) wrapError(err error) error {
	if bad, ok := errors.AsType[*MalformedError](err); ok {
		bad.PID, bad.File = f.pid, f.name
		return bad
	}
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ESRCH) || errors.Is(err, unix.ENOTDIR) {
		return fmt.Errorf("process %d: %w", f.pid, ErrGone)
	}
	return fmt.Errorf("process %d: read %s: %w", f.pid, f.name, err)
}

func isIrregular(fd int) bool {
	var st unix.Stat_t
	return unix.Fstat(fd, &st) == nil && st.Mode&unix.S_IFMT != unix.S_IFREG
}

func openAt(dir int, path string, flags int) (int, error) {
	flags |= unix.O_RDONLY | unix.O_CLOEXEC | unix.O_NONBLOCK | unix.O_NOCTTY
	return retry(func() (int, error) { return unix.Openat(dir, path, flags, 0) })
}

// closeFd ignores the error, since closing a descriptor that was only read cannot lose data.
func closeFd(fd int) { _ = unix.Close(fd) }

func retry(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); !errors.Is(err, unix.EINTR) {
			return n, err
		}
	}
}
