// Package unixhttp is an HTTP/1.1 client for Unix sockets, with one connection for each request.
//
// It avoids http.Transport, whose TLS and HTTP/2 code would add to the memory of every job. [Dial] and
// [RoundTrip] are separate steps, so that a caller can check who the server is before it sends anything.
package unixhttp

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"syscall"
	"time"
)

// Dial connects to the socket at path. It binds its own end to localName, unless that is empty.
// While the server's backlog is full, it retries until ctx ends.
func Dial(ctx context.Context, path, localName string) (*net.UnixConn, error) {
	var local *net.UnixAddr
	if localName != "" {
		local = &net.UnixAddr{Net: "unix", Name: localName}
	}
	for {
		conn, err := net.DialUnix("unix", local, &net.UnixAddr{Net: "unix", Name: path})
		if !errors.Is(err, syscall.EAGAIN) {
			return conn, err
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// Request is what [RoundTrip] sends.
type Request struct {
	Method string
	// Path includes the query.
	Path string
	// Body is sent as JSON, unless it is nil.
	Body any
	// MaxResponseBytes bounds the whole response, including its headers.
	MaxResponseBytes int64
}

// RoundTrip sends req, passes the response to read whatever its status, and closes conn. It fails as
// soon as ctx ends. An error may quote what the server sent.
func RoundTrip(ctx context.Context, conn net.Conn, req Request, read func(*http.Response) error) error {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()

	var body bytes.Buffer
	header := http.Header{}
	if req.Body != nil {
		header.Set("Content-Type", "application/json")
		if err := json.NewEncoder(&body).Encode(req.Body); err != nil {
			return err
		}
	}
	request, err := http.NewRequest(req.Method, "http://localhost"+req.Path, &body)
	if err != nil {
		return err
	}
	request.Header = header
	request.Close = true

	// A server may send a refusal and hang up without reading, so there can be a response after a failed send.
	sendErr := request.Write(conn)
	response, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, req.MaxResponseBytes)), request)
	if err != nil {
		return cmp.Or(sendErr, err)
	}
	defer response.Body.Close()
	return read(response)
}
