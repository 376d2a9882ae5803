package docker

import (
	"net/netip"
	"os"
	"path/filepath"
	"testing"
)

func TestWhatAnEndpointHas(t *testing.T) {
	dir := t.TempDir()
	link, target := filepath.Join(dir, "docker.sock"), filepath.Join(dir, "podman.sock")
	if os.WriteFile(target, nil, 0o600) != nil || os.Symlink(target, link) != nil {
		t.Fatal("cannot make the link")
	}
	for _, c := range []struct{ host, has, lacks string }{
		{"unix:///nonexistent/docker.sock", "10.0.0.1:2376", "/nonexistent/other.sock"},
		{"unix:///nonexistent/ci.sock", "/run/ci.sock", "/run/not-ci.sock"},
		{"unix://" + link, "/run/podman/podman.sock", "10.0.0.1:0"},
		{"tcp://docker.invalid:2375", "10.0.0.1:2375", "10.0.0.1:80"},
		{"tcp://127.0.0.2:443", "127.0.0.2:443", "127.0.0.3:443"},
		{"127.0.0.2:4243", "127.0.0.2:4243", "127.0.0.2:443"},
		{"tcp://[::1]:4243/path", "[::1]:4243", "127.0.0.1:4243"},
		{"tcp://0.0.0.0:4243", "127.0.0.1:4243", "127.0.0.1:4244"},
		{"ssh://ci@127.0.0.2", "127.0.0.2:22", "127.0.0.3:22"},
		{"tcp://127.0.0.2:70000", "127.0.0.2:2375", "127.0.0.2:4464"},
		{"%%", "127.0.0.2:2375", "127.0.0.2:22"},
	} {
		t.Setenv("DOCKER_HOST", c.host)
		e := FindEndpoint(t.Context())
		has := func(place string) bool {
			if server, err := netip.ParseAddrPort(place); err == nil {
				return e.HasServer(server)
			}
			return e.HasSocket(place)
		}
		if !has(c.has) || has(c.lacks) {
			t.Errorf("%s gives %+v, which must have %s and not %s", c.host, e, c.has, c.lacks)
		}
	}
}
