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

// expireTimeWait saves the minute that a closed connection to a port lingers.
// A new connection between the same ports takes its place, and a reset leaves none.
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

// reconnectFrom leaves the choice of port to the kernel, which reuses one in
// TIME_WAIT on loopback, but offers it only one.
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
