package process

import (
	"errors"
	"io"
	"io/fs"

	"golang.org/x/sys/unix"
)

// maxFileBytes has room for a TCP table of 400,000 sockets.
const maxFileBytes = 64 << 20

var errTooLarge = errors.New("too large")

// ReadFile is like os.ReadFile, but reads only a regular file of bounded size, and cannot block on a FIFO.
func ReadFile(path string) ([]byte, error) {
	content, err := readAt(unix.AT_FDCWD, path, maxFileBytes)
	if err != nil {
		return nil, &fs.PathError{Op: "read", Path: path, Err: err}
	}
	return content, nil
}

func readAt(dir int, name string, limit int64) ([]byte, error) {
	fd, err := retry(func() (int, error) {
		return unix.Openat(dir, name, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	})
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	if _, err := regularFileSize(fd, limit); err != nil {
		return nil, err
	}
	content, err := io.ReadAll(io.LimitReader(rawReader(fd), limit+1))
	if int64(len(content)) > limit {
		return nil, errTooLarge
	}
	return content, err
}

// regularFileSize fails unless fd is a regular file of at most limit bytes.
func regularFileSize(fd int, limit int64) (int64, error) {
	var st unix.Stat_t
	if err := unix.Fstat(fd, &st); err != nil {
		return 0, err
	}
	switch {
	case st.Mode&unix.S_IFMT != unix.S_IFREG:
		return 0, errors.New("not a regular file")
	case st.Size > limit:
		return 0, errTooLarge
	}
	return st.Size, nil
}

// rawReader reads a descriptor directly, so it fails where an os.File would wait for data.
type rawReader int

func (fd rawReader) Read(buf []byte) (int, error) {
	n, err := retry(func() (int, error) { return unix.Read(int(fd), buf) })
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

// retry repeats a system call that a signal has interrupted. That can happen to a
// read of /proc too, where LXCFS serves the file.
func retry(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); !errors.Is(err, unix.EINTR) {
			return n, err
		}
	}
}
