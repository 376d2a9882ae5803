package docker

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// These are the TCP ports that are registered for Docker's API, without and with TLS.
const (
	plainPort = 2375
	tlsPort   = 2376
)

// Endpoint is the place of an engine that would not be recognised by its socket's name or by its port. brood cannot
// follow the requests to such an engine, but it can see that a job connects to it. The zero value is no such place.
type Endpoint struct {
	// Socket is the base name of a Unix socket.
	Socket string `json:"socket,omitempty"`
	Port   uint16 `json:"port,omitempty"`
	// Addresses are those of the host that has the Port. If there are none, any host matches.
	Addresses []netip.Addr `json:"addresses,omitempty"`
}

// IsZero reports whether the endpoint names nothing.
func (e Endpoint) IsZero() bool { return e.Socket == "" && e.Port == 0 }

// IsUsualSocket reports whether a Unix socket has the name by which brood follows Docker's requests.
func IsUsualSocket(path string) bool { return strings.HasSuffix(path, "docker.sock") }

// HasSocket reports whether a Unix socket is the endpoint's. Only the base names are compared, because a socket's
// path is the one that its server has seen, possibly in another mount namespace.
func (e Endpoint) HasSocket(socket string) bool {
	return e.Socket != "" && path.Base(socket) == e.Socket
}

// HasServer reports whether a TCP server is the endpoint, or has one of Docker's own ports.
func (e Endpoint) HasServer(server netip.AddrPort) bool {
	port := server.Port()
	return port == plainPort || port == tlsPort ||
		port == e.Port && port != 0 && (len(e.Addresses) == 0 || slices.Contains(e.Addresses, server.Addr()))
}

// Ports returns the ports that [Endpoint.HasServer] can accept.
func (e Endpoint) Ports() []uint16 {
	if e.Port == 0 {
		return []uint16{plainPort, tlsPort}
	}
	return []uint16{plainPort, tlsPort, e.Port}
}

// FindEndpoint returns where $DOCKER_HOST, or else the default socket, leads. It does not connect to the engine.
func FindEndpoint(ctx context.Context) Endpoint {
	host := os.Getenv("DOCKER_HOST")
	if host != "" && !strings.HasPrefix(host, "unix://") {
		return remoteEndpoint(ctx, host)
	}
	socket := Local().Socket
	// The default socket is a link where Podman stands in for Docker.
	if target, err := filepath.EvalSymlinks(socket); err == nil {
		socket = target
	}
	if socket == "" || IsUsualSocket(socket) {
		return Endpoint{}
	}
	return Endpoint{Socket: path.Base(socket)}
}

// lookupTimeout is how long a job's start may wait for the addresses of an engine on an unusual port.
const lookupTimeout = 250 * time.Millisecond

// MaxAddresses bounds [Endpoint.Addresses].
const MaxAddresses = 32

func remoteEndpoint(ctx context.Context, host string) Endpoint {
	if !strings.Contains(host, "://") {
		host = "tcp://" + host
	}
	address, err := url.Parse(host)
	if err != nil {
		return Endpoint{}
	}
	isSSH := address.Scheme == "ssh"
	usual := plainPort
	if isSSH {
		usual = 22
	}
	port, err := strconv.ParseUint(cmp.Or(address.Port(), strconv.Itoa(usual)), 10, 16)
	if err != nil {
		return Endpoint{}
	}
	e := Endpoint{Port: uint16(port)}
	if port == plainPort || port == tlsPort {
		return e
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	found, err := net.DefaultResolver.LookupNetIP(ctx, "ip", cmp.Or(address.Hostname(), "localhost"))
	// No client can reach a host that does not exist. SSH's hosts may be aliases, and its port has other uses.
	if failure, ok := errors.AsType[*net.DNSError](err); ok && (failure.IsNotFound || isSSH) {
		return Endpoint{}
	}
	for _, one := range found {
		e.Addresses = append(e.Addresses, one.Unmap().WithZone(""))
	}
	if len(found) > MaxAddresses || slices.ContainsFunc(e.Addresses, netip.Addr.IsUnspecified) {
		e.Addresses = nil
	}
	return e
}
