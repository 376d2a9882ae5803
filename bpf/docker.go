package bpf

import (
	"errors"
	"fmt"

	"github.com/cilium/ebpf/link"
)

// These hooks watch Docker's socket, as c/docker.c explains.
var (
	sendHook       = hook{"function hook unix_stream_sendmsg", broodProgOnSend}
	uncastSendHook = hook{sendHook.name, broodProgOnSendUncast}
	connectHook    = hook{"function hook unix_stream_connect", broodProgOnConnect}
)

// maxConnections bounds the connections to Docker whose state the programs keep.
const maxConnections = 8192

// ErrNoTrafficHook says that the requests to Docker cannot be seen on this machine.
var ErrNoTrafficHook = errors.New("the kernel refused the function hook that shows the requests to Docker")

// traffic is the hook on Docker's traffic. It slows every Unix socket, so it is attached only while it is needed.
type traffic struct {
	hook  hook
	link  link.Link
	round uint32 // counts the attachments
}

// trafficHook picks the faster program if the kernel supports it.
func trafficHook(kernel kernelTypes) hook {
	if kernel.has("bpf_rdonly_cast") {
		return sendHook
	}
	return uncastSendHook
}

// FollowDocker starts the Request and Answer events, if they are not on already. It needs [Options.Host]. Its error
// wraps [ErrNoTrafficHook].
func (s *Source) FollowDocker() error {
	if s.traffic.link != nil {
		return nil
	}
	s.traffic.round++
	err := s.objects.TrafficRound.Set(s.traffic.round)
	if err == nil {
		s.traffic.link, err = s.objects.attach(s.traffic.hook)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrNoTrafficHook, rootCause(err))
	}
	return nil
}

// IgnoreDocker stops the events that [Source.FollowDocker] started.
func (s *Source) IgnoreDocker() error {
	if s.traffic.link == nil {
		return nil
	}
	err := s.traffic.link.Close()
	s.traffic.link = nil
	return err
}

// rootCause strips the loader's message, which blames every refusal on the limit on locked memory.
func rootCause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
