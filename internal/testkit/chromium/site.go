package chromium

import (
	_ "embed"
	"fmt"
	"net"
	"net/http"
	"time"
)

//go:embed page.html
var pageHTML []byte

// Sites serves the embedded page on loopback addresses.
type Sites struct {
	server *http.Server
	count  int
}

// NewSites returns a server that has no site yet.
func NewSites() *Sites {
	return &Sites{server: &http.Server{
		ReadHeaderTimeout: time.Minute,
		Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			_, _ = w.Write(pageHTML)
		}),
	}}
}

// Add returns the URL of a page that holds mib MiB. Each has an address of its
// own, since Chromium may give pages of one site the same renderer.
func (s *Sites) Add(mib int) (string, error) {
	s.count++
	listener, err := net.Listen("tcp4", fmt.Sprintf("127.0.0.%d:0", 1+s.count%254))
	if err != nil {
		return "", fmt.Errorf("serve a page: %w", err)
	}
	go func() { _ = s.server.Serve(listener) }() // until Close
	return fmt.Sprintf("http://%s/?mib=%d", listener.Addr(), mib), nil
}

// Close stops every site.
func (s *Sites) Close() error { return s.server.Close() }
