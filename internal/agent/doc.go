// Package agent is the privileged collector that tracks jobs for unprivileged users. It serves HTTP and
// JSON on a Unix socket. It trusts no client, and only observes on a client's behalf.
//
// [Run] is the host agent, which tracks every process. [RunPrivate] is the agent of one `brood run --sudo`.
//
// Access is decided in three steps. When a connection is accepted, the kernel's credentials identify the
// peer, and its tenant (a user of the host, or a container) is charged for the connection. Each request then
// checks that the peer is still the same process, which makes it a caller. The caller's viewer decides which
// processes it may see, and converts the agent's PIDs, start times and UIDs to those of the caller's namespaces.
package agent
