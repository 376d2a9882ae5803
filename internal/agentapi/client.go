// Package agentapi has the types of the agent's HTTP API, and a client for it.
// docs/openapi.yaml describes the same API for other programs.
package agentapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/moby/sys/userns"
	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/unixhttp"
)

// DefaultSocket is where the agent listens under the shipped systemd unit.
const DefaultSocket = "/run/brood/brood.sock"

var (
	// ErrNoAgent means that nothing listens on the socket.
	ErrNoAgent = errors.New("no agent listens")
	// ErrUnresponsive means that something listens, but did not respond in time.
	ErrUnresponsive = errors.New("the agent does not answer")
)

// SocketPath returns the first that is set of flag, $BROOD_SOCKET and [DefaultSocket].
func SocketPath(flag string) string { return cmp.Or(flag, os.Getenv("BROOD_SOCKET"), DefaultSocket) }

// Client calls one agent. It is safe for concurrent use, and holds no descriptor between calls.
// If the agent refuses a call, the error is an [*Error]. If it is frozen, calls fail with [ErrUnresponsive]
// within seconds.
type Client struct {
	// Path is the agent's socket.
	Path string
	// Status is the agent's status at the time of [Dial].
	Status Status
}

// Dial checks that an agent responds at path, that root or this user runs it, and that it serves this
// process. If nothing listens, the error is [ErrNoAgent]. If the API versions differ, it is a [*VersionError].
func Dial(ctx context.Context, path string) (*Client, error) {
	c := &Client{Path: path}
	if err := c.call(ctx, pingTimeout, get(StatusPath), &c.Status); err != nil {
		return nil, err
	}
	if c.Status.API != Version {
		return nil, &VersionError{Path: path, Status: c.Status}
	}
	if self, err := process.FindSelf(); err == nil && self.Depth > 0 {
		return nil, &Error{OtherNamespace, "the agent speaks in the numbers of brood's PID namespace, " +
			"and /proc is that of another; mount its own, as unshare --mount-proc does"}
	}
	return c, nil
}

// connect opens a connection, and returns it only if the server is trusted.
func (c *Client) connect(ctx context.Context) (net.Conn, error) {
	conn, err := unixhttp.Dial(ctx, c.Path, "")
	switch errno, isErrno := errors.AsType[unix.Errno](err); {
	case errno == unix.ENOENT || errno == unix.ENOTDIR || errno == unix.ECONNREFUSED:
		return nil, fmt.Errorf("%w at %s", ErrNoAgent, c.Path)
	case isErrno:
		return nil, fmt.Errorf("connect to the agent at %s: %w", c.Path, errno)
	case err != nil:
		return nil, err
	}
	if err := c.checkServer(conn); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

// checkServer accepts a server that root or this user runs.
func (c *Client) checkServer(conn *net.UnixConn) error {
	server, err := PeerCredentials(conn)
	if err != nil {
		return err
	}
	// In a container with a user namespace, every user of the host has the overflow UID, and so may the
	// container's own user "nobody". A server on the host can then be judged only by its socket's directory.
	isOnHost := server.Pid == 0 && server.Uid == process.OverflowUID && userns.RunningInUserNS()
	switch {
	case isOnHost && !isInProtectedDir(c.Path):
		return fmt.Errorf("the server at %s is not trusted: its user is unknown in this container, "+
			"and others may write to the socket's directory; mount the agent's whole directory", c.Path)
	case !isOnHost && server.Uid != 0 && int(server.Uid) != os.Geteuid():
		return fmt.Errorf("the server at %s is not trusted: user %d runs it, and only root or you may", c.Path, server.Uid)
	}
	return nil
}

// isInProtectedDir reports whether only the owner of the socket's directory can have created the socket. That
// owner is trusted, because whoever made the container chose the directory. An abstract socket has no directory.
func isInProtectedDir(socket string) bool {
	file, err := filepath.EvalSymlinks(socket)
	if err != nil || strings.HasPrefix(socket, "@") {
		return false
	}
	dir, err := os.Stat(filepath.Dir(file))
	return err == nil && dir.Mode()&(unix.S_IWGRP|unix.S_IWOTH) == 0
}

// PeerCredentials returns the PID and the effective IDs that the other end had when it connected or began to listen.
func PeerCredentials(conn *net.UnixConn) (peer *unix.Ucred, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return nil, err
	}
	controlErr := raw.Control(func(fd uintptr) {
		peer, err = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED)
	})
	if err := cmp.Or(controlErr, err); err != nil {
		return nil, fmt.Errorf("read the peer's credentials: %w", err)
	}
	return peer, nil
}
