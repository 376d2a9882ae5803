package testkit

import (
	"net"
	"net/http"
	"path/filepath"
	"testing"
	"time"
)

// ServeDocker has the handler stand in for Docker's daemon, at the socket that $DOCKER_HOST then names.
func ServeDocker(t *testing.T, handler http.HandlerFunc) {
	t.Helper()
	socket := filepath.Join(TempDir(t), "docker.sock")
	listener, err := net.Listen("unix", socket)
	if err != nil {
		t.Fatal(err)
	}
	server := &http.Server{Handler: handler, ReadTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	t.Setenv("DOCKER_HOST", "unix://"+socket)
}
