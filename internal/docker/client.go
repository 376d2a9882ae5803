package docker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/unixhttp"
)

const defaultSocket = "/var/run/docker.sock"

// Client calls a Docker engine with the rights of brood's own process. Its errors never quote
// a response, because they end up in reports and Docker's traffic may hold secrets.
type Client struct{ Socket string }

// Local returns a client for the Unix socket in $DOCKER_HOST. Without one it uses the
// default socket, or that of a rootless engine if only the latter exists.
func Local() Client {
	if socket, ok := strings.CutPrefix(os.Getenv("DOCKER_HOST"), "unix://"); ok {
		return Client{socket}
	}
	host := Client{defaultSocket}
	dir := os.Getenv("XDG_RUNTIME_DIR")
	rootless := Client{filepath.Join(dir, "docker.sock")}
	if dir != "" && !host.Exists() && rootless.Exists() {
		return rootless
	}
	return host
}

// Exists reports whether the socket exists, without connecting to it.
func (c Client) Exists() bool {
	info, err := os.Stat(c.Socket)
	return err == nil && info.Mode().Type() == fs.ModeSocket
}

const maxResponseBytes = 16 << 20

// State is the part of the engine's description of a container that brood uses.
type State struct {
	ID, Name string
	// Active is true if the container runs, or is waiting to be restarted.
	Active bool
	// Restarts counts the automatic restarts since the last explicit start.
	Restarts int
	// IsRyuk says that it is Testcontainers' helper, by its label or its image.
	IsRyuk bool
	// Session is the ID of its session of Testcontainers, or empty.
	Session string
}

// ErrNoSuchContainer means that the engine has no such container, as when it was removed.
var ErrNoSuchContainer = errors.New("no such container")

// Inspect returns the state of the container with an ID or a name.
func (c Client) Inspect(ctx context.Context, id string) (State, error) {
	status, body, err := c.call(ctx, http.MethodGet, "/containers/"+url.PathEscape(id)+"/json")
	if err != nil {
		return State{}, err
	}
	if status == http.StatusNotFound {
		return State{}, ErrNoSuchContainer
	}
	var container struct {
		ID, Name     string
		RestartCount int
		State        struct{ Running, Restarting bool }
		Config       struct {
			Image  string
			Labels map[string]string
		}
	}
	if status != http.StatusOK || json.Unmarshal(body, &container) != nil {
		return State{}, fmt.Errorf("the engine at %s answered %d, and no container", c.Socket, status)
	}
	config := container.Config
	return State{
		ID: parseName(container.ID), Name: parseName(container.Name),
		Active: container.State.Running || container.State.Restarting, Restarts: container.RestartCount,
		IsRyuk: isRyukContainer(config.Image, config.Labels), Session: sessionIn(config.Labels),
	}, nil
}

// Stop has the engine send a container its stop signal, and SIGKILL after the grace.
func (c Client) Stop(ctx context.Context, id string, grace time.Duration) error {
	path := fmt.Sprintf("/containers/%s/stop?t=%d", url.PathEscape(id), grace/time.Second)
	status, _, err := c.call(ctx, http.MethodPost, path)
	if err != nil {
		return err
	}
	switch status {
	case http.StatusNoContent, http.StatusNotModified:
		return nil
	case http.StatusNotFound:
		return fmt.Errorf("the engine at %s does not know it; name the right one with DOCKER_HOST", c.Socket)
	}
	return fmt.Errorf("the engine at %s could not stop it: status %d", c.Socket, status)
}

// call returns the response's status and body.
func (c Client) call(ctx context.Context, method, path string) (status int, body []byte, err error) {
	// A brood that tracks this process recognises the local name, and does not count the request as the job's.
	conn, err := unixhttp.Dial(ctx, c.Socket, event.SocketSignature+strconv.FormatUint(rand.Uint64(), 16))
	if err != nil {
		return 0, nil, fmt.Errorf("ask Docker: %w", err)
	}
	req := unixhttp.Request{Method: method, Path: path, MaxResponseBytes: maxResponseBytes}
	err = unixhttp.RoundTrip(ctx, conn, req, func(response *http.Response) (err error) {
		status = response.StatusCode
		body, err = io.ReadAll(response.Body)
		return err
	})
	if err != nil {
		// The cause is dropped because it may quote the response.
		return 0, nil, fmt.Errorf("the engine at %s gave no whole answer in time", c.Socket)
	}
	return status, body, nil
}
