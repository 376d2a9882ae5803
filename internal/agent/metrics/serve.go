package metrics

import (
	"fmt"
	"io"
	stdlog "log"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/rs/zerolog"
)

const (
	maxConnections = 64
	maxScrapes     = 4
)

// Serve serves /metrics on a TCP address, until the result is closed.
func Serve(address string, sources Sources, log zerolog.Logger) (io.Closer, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("serve metrics: %w; choose another --metrics-addr", err)
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(sources.Counters.collectors...)
	registry.MustRegister(&scraper{Sources: sources, log: log},
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), collectors.NewGoCollector())

	mux := http.NewServeMux()
	// A compressor would need more memory than the whole page.
	opts := promhttp.HandlerOpts{MaxRequestsInFlight: maxScrapes, DisableCompression: true}
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, opts))
	var connections atomic.Int32
	server := &http.Server{
		Handler: mux, MaxHeaderBytes: 16 << 10, ReadTimeout: 5 * time.Second, WriteTimeout: 3 * scanTimeout,
		ErrorLog: stdlog.New(log, "", 0),
		ConnState: func(conn net.Conn, state http.ConnState) {
			if state == http.StateNew && connections.Add(1) > maxConnections {
				_ = conn.Close()
			} else if state == http.StateClosed {
				connections.Add(-1)
			}
		},
	}
	go func() { _ = server.Serve(listener) }() // Serve retries when descriptors run out, so only Close ends it.
	log.Info().Stringer("address", listener.Addr()).Msg("serving metrics")
	return server, nil
}
