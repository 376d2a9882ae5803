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

var errSocketTaken = errors.New("another agent is already running there; stop it, or choose another --socket")

// lockSocket takes the exclusive right to listen on path, which lasts until the returned file is closed.
// It removes a socket that a dead agent has left there.
func lockSocket(path string) (*os.File, error) {
	if limit := len(unix.RawSockaddrUnix{}.Path) - 1; len(path) > limit || strings.HasPrefix(path, "@") {
		return nil, fmt.Errorf("a socket must be a file with a path of at most %d bytes", limit)
	}
	if info, err := os.Lstat(path); err == nil && info.Mode().Type() != fs.ModeSocket {
		return nil, errors.New("it exists and is no socket; move it, or choose another --socket")
	}
	defer unix.Umask(unix.Umask(0)) // The mask applies to the whole process, which is safe only at start-up.
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	// Without the lock, two agents could both find the socket stale, and one remove the other's new socket.
	lock, err := os.OpenFile(path+".lock", os.O_RDONLY|os.O_CREATE|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0o600)
	if err != nil {
		return nil, err
	}
	err = unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		err = errSocketTaken
	} else if err == nil {
		err = removeStaleSocket(path)
	}
	if err != nil {
		_ = lock.Close()
		return nil, err
	}
	return lock, nil
}

func removeStaleSocket(path string) error {
	conn, err := net.Dial("unix", path)
	switch {
	case err == nil:
		_ = conn.Close()
		return errSocketTaken
	case errors.Is(err, unix.ENOENT):
		return nil
	case errors.Is(err, unix.ECONNREFUSED):
		return os.Remove(path)
	}
	return err
}

// listen creates a socket that every user may connect to. Closing the listener removes the socket.
func listen(path string) (*net.UnixListener, error) {
	// The umask sets the mode, because a chmod afterwards could be redirected by a symbolic link.
	defer unix.Umask(unix.Umask(0o111))
	return net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: path})
}
