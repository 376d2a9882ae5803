package agent

import (
	"encoding/json"
	"fmt"
	"net"
	"sync"

	"github.com/brood/brood/internal/agent/metrics"
	"github.com/brood/brood/internal/agentapi"
)

// limitingListener is a listener that knows each peer, and turns away a party with too many
// connections before anything is spent on them.
type limitingListener struct {
	*net.UnixListener
	accounts *accounts
	tally    *metrics.Tally
}

func (g *limitingListener) Accept() (net.Conn, error) {
	for {
		conn, err := g.AcceptUnix()
		if err != nil {
			return nil, err
		}
		if from, err := meet(conn); err == nil {
			release, refusal := g.accounts.connect(from.party)
			if refusal == nil {
				return &peerConn{conn, from, sync.OnceFunc(release)}, nil
			}
			g.turnAway(conn, refusal)
		}
		_ = conn.Close()
	}
}

// turnAway cannot block: a new connection's buffer is empty.
func (g *limitingListener) turnAway(conn net.Conn, refusal *agentapi.Error) {
	g.tally.Refusal(refusal.Code)
	body, _ := json.Marshal(refusal)
	fmt.Fprintf(conn, "HTTP/1.1 429 Too Many Requests\r\nConnection: close\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
}

type peerConn struct {
	*net.UnixConn
	peer    peer
	release func()
}

func (c *peerConn) Close() error {
	c.release()
	return c.UnixConn.Close()
}
