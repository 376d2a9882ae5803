package bpf

import (
	"errors"
	"fmt"

	"github.com/cilium/ebpf/link"
)

// These hooks follow the requests to Docker, as c/docker.c explains.
var (
	sendHook       = hook{"function hook unix_stream_sendmsg", broodProgOnSend}
	uncastSendHook = hook{sendHook.name, broodProgOnSendUncast}
)

// These hooks only report connections, as c/docker_use.c explains.
var (
	connectHook   = hook{"function hook unix_stream_connect", broodProgOnConnect}
	dataReadyHook = hook{"sk_data_ready", broodProgOnDataReady}
	receiveHook   = hook{"skb_copy_datagram_iovec", broodProgOnReceive}
	tcpStateHook  = hook{"inet_sock_set_state", broodProgOnTcpState}
)

// ErrNoTrafficHook says that the requests to Docker cannot be seen on this machine.
var ErrNoTrafficHook = errors.New("the kernel refused the function hook that shows the requests to Docker")

// dockerHooks are the hooks on Docker's sockets for this kernel.
type dockerHooks struct {
	// send slows every Unix socket, so it is attached only while it is needed.
	send     hook
	sendLink link.Link
	// sendErr is kept, since a kernel that has refused the hook would do so again.
	sendErr error
	round   uint32 // counts the attachments of send

	// connectTracepoint takes the place of connectHook if that is refused.
	connectTracepoint            hook
	watchesSockets, watchesPorts bool
}

func chooseDockerHooks(kernel kernelTypes) dockerHooks {
	h := dockerHooks{send: uncastSendHook, connectTracepoint: receiveHook}
	if kernel.has("bpf_rdonly_cast") {
		h.send = sendHook
	}
	if kernel.has("btf_trace_" + dataReadyHook.name) {
		h.connectTracepoint = dataReadyHook
	}
	return h
}

// programs returns the programs to load at the start, as lists of alternatives.
func (h *dockerHooks) programs(opts Options) (programs [][]string) {
	if opts.Docker {
		programs = append(programs, []string{h.send.program, h.connectTracepoint.program})
	} else if opts.Connects {
		programs = append(programs, []string{connectHook.program, h.connectTracepoint.program})
	}
	if opts.Docker || opts.Connects {
		programs = append(programs, []string{tcpStateHook.program})
	}
	return programs
}

// connectionEntries bounds the connections to Docker whose state the programs keep. The entries are allocated at
// once and count against a job's limit, and each CPU holds back up to 128 of them.
func connectionEntries(opts Options, cpus uint32) uint32 {
	const most = 8192
	switch {
	case opts.Host:
		return most
	case opts.Docker:
		return min(512+128*cpus, most)
	}
	return 1
}

// FollowDocker starts the Request and Answer events, if they are not on already. Without [Options.Host] they begin
// with the first request of a tracked process, and container runtimes are tracked from then on. Its error wraps
// [ErrNoTrafficHook].
func (s *Source) FollowDocker() error {
	h := &s.docker
	if h.sendLink != nil || h.sendErr != nil {
		return h.sendErr
	}
	h.round++
	err := s.objects.TrafficRound.Set(h.round)
	if err == nil {
		h.sendLink, err = s.objects.attach(h.send)
	}
	if err != nil {
		err = fmt.Errorf("%w: %w", ErrNoTrafficHook, rootCause(err))
	}
	if h.round == 1 { // A hook that has worked before may work again.
		h.sendErr = err
	}
	return err
}

// IgnoreDocker stops the events that [Source.FollowDocker] started.
func (s *Source) IgnoreDocker() error {
	if s.docker.sendLink == nil {
		return nil
	}
	err := s.docker.sendLink.Close()
	s.docker.sendLink = nil
	return err
}

// WatchSockets starts the Connect events for Docker's socket, or for every Unix socket that has a name. It needs no
// function hook.
func (s *Source) WatchSockets(every bool) error {
	h := &s.docker
	if err := s.objects.ReportEverySocket.Set(every); err != nil || h.watchesSockets {
		return err
	}
	if h.sendErr != nil || s.attach(connectHook) != nil {
		if err := s.attach(h.connectTracepoint); err != nil {
			return err
		}
	}
	h.watchesSockets = true
	return nil
}

// WatchPorts starts the Dial and Listen events for these TCP ports, in place of any earlier ones.
func (s *Source) WatchPorts(ports []uint16) error {
	var bits [1 << 16 / 8]byte
	for _, port := range ports {
		bits[port/8] |= 1 << (port % 8)
	}
	if err := s.objects.EnginePorts.Set(bits[:]); err != nil || s.docker.watchesPorts {
		return err
	}
	err := s.attach(tcpStateHook)
	s.docker.watchesPorts = err == nil
	return err
}

// rootCause strips the loader's message, which blames every refusal on the limit on locked memory.
func rootCause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
