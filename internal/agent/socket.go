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

// socketClaim is the sole right to listen on a path.
type socketClaim struct {
	path string
	lock *os.File
}

func claimSocket(path string) (*socketClaim, error) {
	claim := &socketClaim{path: path}
	if err := claim.take(); err != nil {
		claim.release()
		return nil, fmt.Errorf("listen on %s: %w", path, err)
	}
	return claim, nil
}

var errSocketTaken = errors.New("another agent is already running there; stop it, or choose another --socket")

func (c *socketClaim) take() (err error) {
	if limit := len(unix.RawSockaddrUnix{}.Path) - 1; len(c.path) > limit || strings.HasPrefix(c.path, "@") {
		return fmt.Errorf("a socket must be a file with a path of at most %d bytes", limit)
	}
	if info, err := os.Lstat(c.path); err == nil && info.Mode().Type() != fs.ModeSocket {
		return errors.New("it exists and is no socket; move it, or choose another --socket")
	}
	if err := withUmask(0, func() error { return os.MkdirAll(filepath.Dir(c.path), 0o755) }); err != nil {
		return err
	}
	// Without a lock, two agents could each find the same socket stale.
	if c.lock, err = os.OpenFile(c.path+".lock", os.O_RDONLY|os.O_CREATE|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0o600); err != nil {
		return err
	}
	if err := unix.Flock(int(c.lock.Fd()), unix.LOCK_EX|unix.LOCK_NB); errors.Is(err, unix.EWOULDBLOCK) {
		return errSocketTaken
	} else if err != nil {
		return err
	}

	conn, err := net.Dial("unix", c.path)
	switch {
	case err == nil:
		_ = conn.Close()
		return errSocketTaken
	case errors.Is(err, unix.ENOENT):
		return nil
	case errors.Is(err, unix.ECONNREFUSED):
		return os.Remove(c.path)
	}
	return err
}

// listen makes a socket that every user may connect to. Closing it removes it.
func (c *socketClaim) listen() (listener *net.UnixListener, err error) {
	// A chmod afterwards could be led elsewhere by a link.
	err = withUmask(0o111, func() error {
		listener, err = net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: c.path})
		return err
	})
	return listener, err
}

func (c *socketClaim) release() {
	if c.lock != nil {
		_ = c.lock.Close()
	}
}

// withUmask is for start-up only: the mask is the whole process's.
func withUmask(mask int, work func() error) error {
	defer unix.Umask(unix.Umask(mask))
	return work()
}
