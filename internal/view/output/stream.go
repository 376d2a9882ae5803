package output

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

const lockTimeout = time.Second

// readerTimeout bounds the wait for a FIFO to get a reader, and stallTimeout the
// wait for that reader to take more.
var readerTimeout, stallTimeout = 5 * time.Second, 30 * time.Second

func (d *destination) checkDescriptor(fd int) error {
	d.kind = inherited
	d.fd = fd
	// A descriptor that closes on exec cannot have been inherited, so it is the Go runtime's.
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
	if err != nil || flags&unix.FD_CLOEXEC != 0 {
		return fmt.Errorf("descriptor %d is not open; redirect it, as in %d>FILE", fd, fd)
	}
	if mode, err := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0); err != nil || mode&unix.O_ACCMODE == unix.O_RDONLY {
		return fmt.Errorf("descriptor %d is not open for writing; choose another path", fd)
	}
	file, err := duplicate(fd)
	if err != nil {
		return err
	}
	d.file, err = file.Stat()
	return errors.Join(err, file.Close())
}

// duplicate shares the descriptor's offset, which opening /dev/fd/N would not,
// and also works for a socket.
func duplicate(fd int) (*os.File, error) {
	dup, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 3)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(dup), fmt.Sprintf("/dev/fd/%d", fd)), nil
}

func (d *destination) checkStream() error {
	d.kind = stream
	switch {
	case d.file == nil:
		return unix.ENOENT
	case d.file.Mode()&fs.ModeSocket != 0:
		return errors.New("it is a socket; choose a file, a pipe or -")
	case d.file.Mode()&fs.ModeNamedPipe != 0:
		// Opening and closing it would give a waiting reader an end of file.
		return unix.Faccessat(unix.AT_FDCWD, d.path, unix.W_OK, unix.AT_EACCESS)
	}
	file, err := d.openStream()
	if err != nil {
		return err
	}
	return file.Close()
}

func (d *destination) openStream() (io.WriteCloser, error) {
	if d.kind == inherited {
		return duplicate(d.fd)
	}
	var file *os.File
	open := func() (err error) {
		file, err = os.OpenFile(d.path, os.O_WRONLY|os.O_APPEND|unix.O_NONBLOCK|unix.O_NOCTTY, 0)
		return err
	}
	if d.file.Mode()&fs.ModeNamedPipe == 0 {
		err := open()
		return file, err
	}
	err := retry(readerTimeout, unix.ENXIO, open)
	if errors.Is(err, unix.ENXIO) {
		return nil, fmt.Errorf("nothing opened the FIFO within %s; start its reader first", readerTimeout)
	}
	return timeoutWriter{file}, err
}

// retry repeats an attempt for as long as it fails with the error again, up to a timeout.
func retry(timeout time.Duration, again error, attempt func() error) error {
	deadline := time.Now().Add(timeout)
	for {
		if err := attempt(); !errors.Is(err, again) || time.Now().After(deadline) {
			return err
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// timeoutWriter gives up on a FIFO whose reader has stopped reading.
type timeoutWriter struct{ file *os.File }

func (w timeoutWriter) Close() error { return w.file.Close() }

func (w timeoutWriter) Write(data []byte) (written int, err error) {
	for {
		_ = w.file.SetWriteDeadline(time.Now().Add(stallTimeout))
		n, err := w.file.Write(data[written:])
		written += n
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return written, err
		}
		if n == 0 {
			return written, fmt.Errorf("the FIFO's reader took nothing for %s", stallTimeout)
		}
	}
}
