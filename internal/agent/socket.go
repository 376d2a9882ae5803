package agent

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// socketLock is the exclusive right to listen on a path.
type socketLock struct {
	path string
	file *os.File
}

func lockSocket(path string) (*socketLock, error) {
	l := &socketLock{path: path}
	if err := l.acquire(); err != nil {
		l.unlock()
		return nil, fmt.Errorf("listen on %s: %w", path, err)
	}
	return l, nil
}

var errSocketTaken = errors.New("another agent is already running there; stop it, or choose another --socket")

// acquire takes the lock, and removes a socket that a dead agent has left at the path.
func (l *socketLock) acquire() (err error) {
	if limit := len(unix.RawSockaddrUnix{}.Path) - 1; len(l.path) > limit || strings.HasPrefix(l.path, "@") {
		return fmt.Errorf("a socket must be a file with a path of at most %d bytes", limit)
	}
	if info, err := os.Lstat(l.path); err == nil && info.Mode().Type() != fs.ModeSocket {
		return errors.New("it exists and is no socket; move it, or choose another --socket")
	}
	if err := withUmask(0, func() error { return os.MkdirAll(filepath.Dir(l.path), 0o755) }); err != nil {
		return err
	}
	// Without the lock, two agents could both find the socket stale, and one remove the other's new socket.
	l.file, err = os.OpenFile(l.path+".lock", os.O_RDONLY|os.O_CREATE|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0o600)
	if err != nil {
		return err
	}
	if err := unix.Flock(int(l.file.Fd()), unix.LOCK_EX|unix.LOCK_NB); errors.Is(err, unix.EWOULDBLOCK) {
		return errSocketTaken
	} else if err != nil {
		return err
	}

	conn, err := net.Dial("unix", l.path)
	switch {
	case err == nil:
		_ = conn.Close()
		return errSocketTaken
	case errors.Is(err, unix.ENOENT):
		return nil
	case errors.Is(err, unix.ECONNREFUSED):
		return os.Remove(l.path)
	}
	return err
}

// listen creates a socket that every user may connect to. Closing the listener removes the socket.
func (l *socketLock) listen() (listener *net.UnixListener, err error) {
	// The umask sets the mode, because a chmod afterwards could be redirected by a symbolic link.
	err = withUmask(0o111, func() error {
		listener, err = net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: l.path})
		return err
	})
	return listener, err
}

func (l *socketLock) unlock() {
	if l.file != nil {
		_ = l.file.Close()
	}
}

// withUmask runs work under a umask. Use it only at start-up, because the mask applies to the whole process.
func withUmask(mask int, work func() error) error {
	defer unix.Umask(unix.Umask(mask))
	return work()
}
