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

// peer is the process that made a connection, as it was when that was accepted.
type peer struct {
	uid uint32
	id  process.ID
	// depth is how many PID namespaces it is below the agent's.
	depth int
	// party is whose limits it draws on.
	party party
	// refusal, unless nil, is the answer to all that it asks.
	refusal error
}

var (
	errPeerGone = refuse(agentapi.Forbidden, "the process that connected has ended, or changed its user; connect again")
	errOutside  = refuse(agentapi.OtherNamespace,
		"the agent cannot see a caller outside its own PID namespace; run it on the host, or in a container with --pid=host")
)

// meet does not wait for the engine, so that no job can hold up new connections.
func meet(conn *net.UnixConn) (peer, error) {
	credentials, err := agentapi.PeerCredentials(conn)
	if err != nil {
		return peer{}, err
	}
	p := peer{uid: credentials.Uid}
	if p.refusal = p.inspect(int(credentials.Pid)); p.refusal == nil && hasEnded(conn) {
		p.refusal = errPeerGone // and its PID may be that of a process of the host by now
	}
	if p.refusal != nil {
		p.party = party{refused: true} // It may be anybody's, and must not use up a user's connections.
	}
	return p, nil
}

func (p *peer) inspect(pid int) error {
	if pid == 0 {
		return errOutside
	}
	stat, status, err := process.Inspect(procfs.Member{PID: pid})
	if err != nil {
		return errPeerGone
	}
	p.id, p.depth = process.IDIn(stat), max(len(status.NSPIDs)-1, 0)
	if p.depth == 0 {
		p.party.uid = p.uid
		return nil
	}
	if p.depth > event.MaxDepth {
		return refuse(agentapi.OtherNamespace, "the caller is more than %d PID namespaces below the agent; run an agent nearer to it", event.MaxDepth)
	}
	p.party.container, err = process.Read(p.id, func(dir process.Dir) (uint64, error) { return dir.OuterNamespace(p.depth - 1) })
	if err != nil {
		return errNoNamespaces(err)
	}
	return nil
}

func errNoNamespaces(cause error) error {
	if process.IsGone(cause) {
		return errPeerGone
	}
	return refuse(agentapi.OtherNamespace, "the agent cannot read the namespaces of a caller in a container, which takes CAP_SYS_PTRACE, and no AppArmor profile that forbids it")
}

// hasEnded is false before Linux 6.5, where a socket does not tell.
func hasEnded(conn *net.UnixConn) (ended bool) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return true
	}
	err = raw.Control(func(fd uintptr) {
		pidfd, err := unix.GetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_PEERPIDFD)
		if ended = errors.Is(err, unix.ESRCH) || errors.Is(err, unix.EINVAL); err == nil {
			ended = process.HasExited(uintptr(pidfd))
			unix.Close(pidfd)
		}
	})
	return ended || err != nil
}
