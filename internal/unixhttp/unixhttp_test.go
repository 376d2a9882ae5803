package unixhttp

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/brood/brood/internal/testkit"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// connect returns both ends of a new connection.
func connect(t *testing.T) (client, server net.Conn) {
	listener, err := net.Listen("unix", filepath.Join(testkit.TempDir(t), "socket"))
	must(t, err)
	defer listener.Close()
	client, err = Dial(t.Context(), listener.Addr().String(), "")
	must(t, err)
	server, err = listener.Accept()
	must(t, err)
	t.Cleanup(func() { _ = server.Close() })
	return client, server
}

func get(ctx context.Context, conn net.Conn) (body []byte, err error) {
	req := Request{Method: http.MethodGet, Path: "/", MaxResponseBytes: 1000}
	err = RoundTrip(ctx, conn, req, func(response *http.Response) (err error) {
		body, err = io.ReadAll(response.Body)
		return err
	})
	return body, err
}

func TestARefusalIsReadAfterAFailedSend(t *testing.T) {
	client, server := connect(t)
	_, err := io.WriteString(server, "HTTP/1.1 429 Too Many Requests\r\nContent-Length: 4\r\n\r\nbusy")
	must(t, errors.Join(err, server.Close()))
	if body, err := get(t.Context(), client); err != nil || string(body) != "busy" {
		t.Errorf("got %q, %v", body, err)
	}
}

func TestAResponseOverTheLimitFails(t *testing.T) {
	for _, start := range []string{"Long-Header: ", "Content-Length: 9999\r\n\r\n"} {
		client, server := connect(t)
		_, err := io.WriteString(server, "HTTP/1.1 200 OK\r\n"+start+strings.Repeat("x", 2000))
		must(t, err)
		if body, err := get(t.Context(), client); err == nil || len(body) > 1000 {
			t.Errorf("%q: got %d bytes, %v", start, len(body), err)
		}
	}
}

func TestCancellationEndsTheWaitForAResponse(t *testing.T) {
	client, server := connect(t)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, _ = server.Read(make([]byte, 1))
		cancel()
	}()
	if _, err := get(ctx, client); !errors.Is(err, net.ErrClosed) {
		t.Errorf("got %v", err)
	}
}

func TestDialWaitsWhileTheBacklogIsFull(t *testing.T) {
	path := filepath.Join(testkit.TempDir(t), "socket")
	fd, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	must(t, err)
	defer syscall.Close(fd)
	must(t, errors.Join(syscall.Bind(fd, &syscall.SockaddrUnix{Name: path}), syscall.Listen(fd, 0)))
	first, err := Dial(t.Context(), path, "")
	must(t, err)
	defer first.Close()

	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
	defer cancel()
	if _, err := Dial(ctx, path, "@"+path); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}
