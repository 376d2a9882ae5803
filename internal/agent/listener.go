package agent

import (
	"encoding/json"
	"fmt"
	"net"
	"sync"

	"github.com/brood/brood/internal/agent/metrics"
	"github.com/brood/brood/internal/agentapi"
)

// limitingListener identifies the peer of each connection. It rejects a tenant's
// excess connections before the HTTP server spends anything on them.
type limitingListener struct {
	*net.UnixListener
	quotas   *quotas
	counters *metrics.Counters
}

func (l *limitingListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.AcceptUnix()
		if err != nil {
			return nil, err
		}
		if p, err := identifyPeer(conn); err == nil {
			release, refusal := l.quotas.acquireConnection(p.tenant)
			if refusal == nil {
				return &peerConn{UnixConn: conn, peer: p, release: sync.OnceFunc(release)}, nil
			}
			l.reject(conn, refusal)
		}
		_ = conn.Close()
	}
}

// reject sends the refusal. It cannot block, because a new connection's buffer is empty.
func (l *limitingListener) reject(conn net.Conn, refusal *agentapi.Error) {
	l.counters.Refusal(refusal.Code)
	body, _ := json.Marshal(refusal)
	fmt.Fprintf(conn, "HTTP/1.1 429 Too Many Requests\r\nConnection: close\r\n"+
		"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
}

// peerConn is a connection that counts against its peer's quota until it is closed.
type peerConn struct {
	*net.UnixConn
	peer    peer
	release func()
}

func (c *peerConn) Close() error {
	c.release()
	return c.UnixConn.Close()
}
