package agent

import (
	"errors"
	"net"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/procfs"
)

// peer is the process at the other end of a connection, as it was when the connection was accepted.
type peer struct {
	uid uint32
	id  process.ID
	// depth is how many PID namespaces it is below the agent's.
	depth  int
	tenant tenant
	// refusal, unless nil, is the response to all of its requests.
	refusal error
}

var (
	errPeerGone = refuse(agentapi.Forbidden, "the process that connected has ended, or changed its user; connect again")
	errOutside  = refuse(agentapi.OtherNamespace,
		"the agent cannot see a caller outside its own PID namespace; run it on the host, or in a container with --pid=host")
)

// identifyPeer does not use the engine, so that a job that keeps the engine busy cannot delay new connections.
func identifyPeer(conn *net.UnixConn) (peer, error) {
	credentials, err := agentapi.PeerCredentials(conn)
	if err != nil {
		return peer{}, err
	}
	p := peer{uid: credentials.Uid}
	p.refusal = p.inspect(int(credentials.Pid))
	if p.refusal == nil && peerHasExited(conn) {
		p.refusal = errPeerGone // Its PID may have been reused, so inspect may have read another process.
	}
	if p.refusal != nil {
		p.tenant = tenant{unidentified: true} // The peer could be anybody, so it must not use up a user's connections.
	}
	return p, nil
}

// inspect fills in the peer from /proc, and returns the reason to refuse it, if any.
func (p *peer) inspect(pid int) error {
	if pid == 0 {
		return errOutside
	}
	stat, status, err := process.Inspect(procfs.Member{PID: pid})
	if err != nil {
		return errPeerGone
	}
	p.id = process.IDFromStat(stat)
	p.depth = max(len(status.NSPIDs)-1, 0)
	if p.depth == 0 {
		p.tenant.uid = p.uid
		return nil
	}
	if p.depth > event.MaxDepth {
		return refuse(agentapi.OtherNamespace,
			"the caller is more than %d PID namespaces below the agent; run an agent nearer to it", event.MaxDepth)
	}
	p.tenant.container, err = process.Read(p.id, func(dir process.Dir) (uint64, error) {
		return dir.OuterNamespace(p.depth - 1)
	})
	if err != nil {
		return errNoNamespaces(err)
	}
	return nil
}

func errNoNamespaces(cause error) error {
	if process.IsGone(cause) {
		return errPeerGone
	}
	return refuse(agentapi.OtherNamespace, "the agent cannot read the namespaces of a caller in a container, "+
		"which takes CAP_SYS_PTRACE, and no AppArmor profile that forbids it")
}

// peerHasExited reports whether the process that connected has exited.
// Before Linux 6.5 a socket has no pidfd for its peer, and the result is false.
func peerHasExited(conn *net.UnixConn) (ended bool) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return true
	}
	err = raw.Control(func(fd uintptr) {
		pidfd, err := unix.GetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_PEERPIDFD)
		ended = errors.Is(err, unix.ESRCH) || errors.Is(err, unix.EINVAL)
		if err == nil {
			ended = process.HasExited(uintptr(pidfd))
			unix.Close(pidfd)
		}
	})
	return ended || err != nil
}
