package docker

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/brood/brood/internal/track/event"
)

const defaultSocket = "/var/run/docker.sock"

// Client calls an engine with the rights of brood's own process.
type Client struct{ Socket string }

// Local returns a client for the socket that $DOCKER_HOST names, or else for the
// usual one, of the host or of a rootless engine.
func Local() Client {
	if socket, ok := strings.CutPrefix(os.Getenv("DOCKER_HOST"), "unix://"); ok {
		return Client{socket}
	}
	host, dir := Client{defaultSocket}, os.Getenv("XDG_RUNTIME_DIR")
	if rootless := (Client{filepath.Join(dir, "docker.sock")}); dir != "" && !host.Exists() && rootless.Exists() {
		return rootless
	}
	return host
}

// IsOutOfSight reports whether $DOCKER_HOST sends clients where brood cannot follow them.
func IsOutOfSight() bool {
	host := os.Getenv("DOCKER_HOST")
	socket, isLocal := strings.CutPrefix(host, "unix://")
	if target, err := filepath.EvalSymlinks(socket); isLocal && err == nil {
		socket = target
	}
	return host != "" && (!isLocal || !strings.HasSuffix(socket, "docker.sock"))
}

// Exists reports whether there is a socket, without connecting to it.
func (c Client) Exists() bool {
	info, err := os.Stat(c.Socket)
	return err == nil && info.Mode().Type() == fs.ModeSocket
}

const (
	// maxNames keeps the result of [Client.Names] small enough for a request to the agent.
	maxNames       = 400
	maxNamesBytes  = 48 << 10
	maxAnswerBytes = 16 << 20
	listPatience   = 10 * time.Second
)

// Names returns the names of the newest containers, by their IDs.
func (c Client) Names(ctx context.Context) (map[string]string, error) {
	ctx, cancel := context.WithTimeout(ctx, listPatience)
	defer cancel()
	status, body, err := c.call(ctx, http.MethodGet, "/containers/json?all=1&limit="+strconv.Itoa(maxNames))
	if err != nil {
		return nil, err
	}
	var listed []struct {
		ID    string
		Names []string
	}
	if json.Unmarshal(body, &listed) != nil {
		return nil, fmt.Errorf("the engine at %s answered %d, and no list of containers", c.Socket, status)
	}
	names, room := map[string]string{}, maxNamesBytes
	for _, container := range listed[:min(len(listed), maxNames)] {
		for _, name := range container.Names {
			if name = nameOrNothing(name); name != "" && IsID(container.ID) && room > 0 {
				names[container.ID], room = name, room-len(container.ID)-len(name)
			}
		}
	}
	return names, nil
}

// State is all that brood keeps of what the engine says about a container.
type State struct {
	Name string
	// Active says that it runs, or waits for a restart.
	Active bool
	// Restarts counts those under its policy since somebody last asked for a start.
	Restarts int
}

// ErrUnknown says that the engine has no such container, as when it was removed.
var ErrUnknown = errors.New("no such container")

// Inspect asks about one container.
func (c Client) Inspect(ctx context.Context, id string) (State, error) {
	status, body, err := c.call(ctx, http.MethodGet, "/containers/"+url.PathEscape(id)+"/json")
	if err != nil {
		return State{}, err
	}
	if status == http.StatusNotFound {
		return State{}, ErrUnknown
	}
	var told struct {
		Name         string
		RestartCount int
		State        struct{ Running, Restarting bool }
	}
	if status != http.StatusOK || json.Unmarshal(body, &told) != nil {
		return State{}, fmt.Errorf("the engine at %s answered %d, and no container", c.Socket, status)
	}
	return State{nameOrNothing(told.Name), told.State.Running || told.State.Restarting, told.RestartCount}, nil
}

// Stop has the engine send a container its stop signal, and SIGKILL after the grace.
func (c Client) Stop(ctx context.Context, id string, grace time.Duration) error {
	status, _, err := c.call(ctx, http.MethodPost, fmt.Sprintf("/containers/%s/stop?t=%d", url.PathEscape(id), grace/time.Second))
	if err != nil {
		return err
	}
	switch status {
	case http.StatusNoContent, http.StatusNotModified:
		return nil
	case http.StatusNotFound:
		return fmt.Errorf("the engine at %s does not know it; name the right one with DOCKER_HOST", c.Socket)
	}
	// The body is left out, as nothing of the socket's traffic may reach a report.
	return fmt.Errorf("the engine at %s could not stop it: status %d", c.Socket, status)
}

// call returns the answer's status and body. An http.Transport would add TLS and HTTP/2 to every job's memory.
func (c Client) call(ctx context.Context, method, path string) (status int, body []byte, err error) {
	request, err := http.NewRequest(method, "http://docker"+path, nil)
	if err != nil {
		return 0, nil, err
	}
	own := &net.UnixAddr{Net: "unix", Name: event.SocketSignature + strconv.FormatUint(rand.Uint64(), 16)}
	conn, err := net.DialUnix("unix", own, &net.UnixAddr{Net: "unix", Name: c.Socket})
	if err != nil {
		return 0, nil, fmt.Errorf("ask Docker: %w", err)
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	var answer *http.Response
	if err = request.Write(conn); err == nil {
		answer, err = http.ReadResponse(bufio.NewReader(conn), request)
	}
	if err == nil {
		defer answer.Body.Close()
		body, err = io.ReadAll(io.LimitReader(answer.Body, maxAnswerBytes))
	}
	if err != nil {
		// The error may quote the answer, of which nothing may reach a report.
		return 0, nil, fmt.Errorf("the engine at %s gave no whole answer in time", c.Socket)
	}
	return answer.StatusCode, body, nil
}
