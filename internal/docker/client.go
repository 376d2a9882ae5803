package docker

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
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
	// MaxNames keeps the result of [Client.Names] small enough for a request to the agent.
	MaxNames      = 400
	maxNamesBytes = 48 << 10
	maxListBytes  = 16 << 20
	listPatience  = 10 * time.Second
)

// Names returns the names of the newest containers, by their IDs.
func (c Client) Names(ctx context.Context) (map[string]string, error) {
	ctx, cancel := context.WithTimeout(ctx, listPatience)
	defer cancel()
	answer, err := c.call(ctx, http.MethodGet, "/containers/json?all=1&limit="+strconv.Itoa(MaxNames))
	if err != nil {
		return nil, err
	}
	defer answer.Body.Close()
	var listed []struct {
		ID    string
		Names []string
	}
	if json.NewDecoder(io.LimitReader(answer.Body, maxListBytes)).Decode(&listed) != nil {
		return nil, fmt.Errorf("the engine at %s answered %d, and no list of containers", c.Socket, answer.StatusCode)
	}
	names, room := map[string]string{}, maxNamesBytes
	for _, container := range listed[:min(len(listed), MaxNames)] {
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

// Inspect asks about one container.
func (c Client) Inspect(ctx context.Context, id string) (State, error) {
	answer, err := c.call(ctx, http.MethodGet, "/containers/"+url.PathEscape(id)+"/json")
	if err != nil {
		return State{}, err
	}
	defer answer.Body.Close()
	var told struct {
		Name         string
		RestartCount int
		State        struct{ Running, Restarting bool }
	}
	if answer.StatusCode != http.StatusOK || json.NewDecoder(io.LimitReader(answer.Body, maxListBytes)).Decode(&told) != nil {
		return State{}, fmt.Errorf("the engine at %s answered %d, and no container", c.Socket, answer.StatusCode)
	}
	return State{nameOrNothing(told.Name), told.State.Running || told.State.Restarting, told.RestartCount}, nil
}

// Stop has the engine send a container its stop signal, and SIGKILL after the grace.
func (c Client) Stop(ctx context.Context, id string, grace time.Duration) error {
	answer, err := c.call(ctx, http.MethodPost, fmt.Sprintf("/containers/%s/stop?t=%d", url.PathEscape(id), grace/time.Second))
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	switch answer.StatusCode {
	case http.StatusNoContent, http.StatusNotModified:
		return nil
	case http.StatusNotFound:
		return fmt.Errorf("the engine at %s does not know it; name the right one with DOCKER_HOST", c.Socket)
	}
	// The body is left unread, as nothing of the socket's traffic may reach a report.
	return fmt.Errorf("the engine at %s could not stop it: status %d", c.Socket, answer.StatusCode)
}

func (c Client) call(ctx context.Context, method, path string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://docker"+path, nil)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", c.Socket)
	}}
	answer, err := transport.RoundTrip(request)
	if err != nil {
		return nil, fmt.Errorf("ask Docker: %w", err)
	}
	return answer, nil
}
