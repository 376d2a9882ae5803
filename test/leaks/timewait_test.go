package leaks

import (
	"net"
	"os"
	"strconv"
	"syscall"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/linux/socket"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/procfs"
)

// expireTimeWait removes the closed connections to a port, which would stay in TIME_WAIT for
// a minute. A new connection between the same ports replaces each, and ends with a reset.
func (h host) expireTimeWait(port int) {
	h.Helper()
	self, err := procfs.Default().Open(procfs.Member{PID: os.Getpid()})
	h.must(err)
	defer self.Close()
	testkit.Eventually(h, "no connection to linger", func() bool {
		sockets, err := socket.ReadTCP(process.Dir{Process: self})
		h.must(err)
		lingering := false
		for _, s := range sockets {
			if s.State.JustClosed() && int(s.Remote.Port()) == port {
				lingering = true
				h.reconnectFrom(int(s.Local.Port()), port)
			}
		}
		return !lingering
	})
}

// reconnectFrom connects from a local port that is in TIME_WAIT. bind would refuse that port,
// but on loopback the kernel reuses one if it chooses the port itself. So this narrows the
// range that the kernel chooses from to that one port.
func (h host) reconnectFrom(local, port int) {
	const ipLocalPortRange = 51
	dialer := net.Dialer{Control: func(_, _ string, conn syscall.RawConn) error {
		return conn.Control(func(fd uintptr) {
			// Before Linux 6.3 this fails, and the minute has to pass.
			_ = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_IP, ipLocalPortRange, local<<16|local)
		})
	}}
	if conn, err := dialer.Dial("tcp", "127.0.0.1:"+strconv.Itoa(port)); err == nil {
		h.must(conn.(*net.TCPConn).SetLinger(0))
		h.must(conn.Close())
	}
}
