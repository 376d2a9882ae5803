// Package agentapi is the host agent's wire types and its client.
// docs/openapi.yaml describes the same protocol for other programs.
package agentapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/moby/sys/userns"
	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/linux/process"
)

// DefaultSocket is where the shipped unit listens.
const DefaultSocket = "/run/brood/brood.sock"

var (
	// ErrNoAgent says that nothing listens on the socket.
	ErrNoAgent = errors.New("no agent listens")
	// ErrSilent says that something listens, but does not answer in time.
	ErrSilent = errors.New("the agent does not answer")
)

// SocketPath returns the flag's value, else BROOD_SOCKET, else DefaultSocket.
func SocketPath(flag string) string { return cmp.Or(flag, os.Getenv("BROOD_SOCKET"), DefaultSocket) }

// Client talks to one agent. It is safe for concurrent use, and holds no
// descriptor between calls. No call waits long for an agent that is stuck.
// A refusal is an *Error.
type Client struct {
	// Path is the socket.
	Path string
	// Status is what the agent answered to Dial.
	Status Status
}

// Dial makes sure that an agent answers at path, that root or this user runs
// it, and that it serves this process. If nothing listens, the error is ErrNoAgent,
// and if the agent has another version of the API, it is a *VersionError.
func Dial(ctx context.Context, path string) (*Client, error) {
	c := &Client{Path: path}
	if err := c.call(ctx, request{method: http.MethodGet, path: "/v1/status", limit: greetingLimit}, &c.Status); err != nil {
		return nil, err
	}
	if c.Status.API != Version {
		return nil, &VersionError{Path: path, Status: c.Status}
	}
	if self, err := process.FindSelf(); err == nil && self.Depth > 0 {
		return nil, &Error{OtherNamespace, "the agent speaks in the numbers of brood's PID namespace, and /proc is that of another; mount its own, as unshare --mount-proc does"}
	}
	return c, nil
}

// connect opens a connection to a server that deserves trust.
func (c *Client) connect(ctx context.Context) (net.Conn, error) {
	conn, err := c.dial(ctx)
	if err != nil {
		return nil, err
	}
	server, err := PeerCredentials(conn)
	if err == nil {
		err = c.checkTrust(server)
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

// checkTrust wants root or this user. In a container with a user namespace, the host's root has
// no UID and looks like any other user of the host, and like the container's user nobody.
func (c *Client) checkTrust(server *unix.Ucred) error {
	switch isOutside := server.Pid == 0 && server.Uid == process.OverflowUID && userns.RunningInUserNS(); {
	case isOutside && !isGuarded(c.Path):
		return fmt.Errorf("the server at %s is not trusted: its user is unknown in this container, and others may write to the socket's directory; "+
			"mount the agent's whole directory", c.Path)
	case !isOutside && server.Uid != 0 && int(server.Uid) != os.Geteuid():
		return fmt.Errorf("the server at %s is not trusted: user %d runs it, and only root or you may", c.Path, server.Uid)
	}
	return nil
}

// isGuarded reports whether only the owner of a socket's directory can have made the socket.
// Whoever made the container has chosen that directory. An abstract socket has none.
func isGuarded(socket string) bool {
	var dir unix.Stat_t
	file, err := filepath.EvalSymlinks(socket)
	return err == nil && !strings.HasPrefix(socket, "@") && unix.Stat(filepath.Dir(file), &dir) == nil && dir.Mode&(unix.S_IWGRP|unix.S_IWOTH) == 0
}

func (c *Client) dial(ctx context.Context) (*net.UnixConn, error) {
	for {
		conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: c.Path, Net: "unix"})
		errno, _ := errors.AsType[syscall.Errno](err)
		switch {
		case err == nil:
			return conn, nil
		case errno == unix.ENOENT || errno == unix.ENOTDIR || errno == unix.ECONNREFUSED:
			return nil, fmt.Errorf("%w at %s", ErrNoAgent, c.Path)
		case errno == 0:
			return nil, err
		case errno != unix.EAGAIN: // which says that the backlog is full
			return nil, fmt.Errorf("connect to the agent at %s: %w", c.Path, errno)
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// PeerCredentials returns the PID and effective IDs that the other end had
// when it connected or began to listen.
func PeerCredentials(conn *net.UnixConn) (peer *unix.Ucred, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return nil, err
	}
	closed := raw.Control(func(fd uintptr) { peer, err = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED) })
	if err = cmp.Or(closed, err); err != nil {
		return nil, fmt.Errorf("read the peer's credentials: %w", err)
	}
	return peer, nil
}
