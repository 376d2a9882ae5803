package bpf

import (
	"errors"
	"fmt"

	"github.com/cilium/ebpf/btf"
	"github.com/cilium/ebpf/link"
)

// The hooks on Docker's socket. c/docker.c says what they see.
var (
	sendHook       = hook{"function hook unix_stream_sendmsg", broodProgOnSend}
	uncastSendHook = hook{sendHook.name, broodProgOnSendUncast}
	connectHook    = hook{"function hook unix_stream_connect", broodProgOnConnect}
)

// maxConnections bounds the connections to Docker whose turns the kernel remembers.
const maxConnections = 8192

// ErrNoTrafficHook says that the requests to Docker cannot be seen on this machine.
var ErrNoTrafficHook = errors.New("the kernel refused the function hook that shows the requests to Docker")

// traffic is the hook on Docker's traffic, which is attached only while somebody needs it.
type traffic struct {
	hook  hook
	link  link.Link
	round uint32
}

// trafficHook picks the faster program if the kernel has what that needs.
func trafficHook(kernel *btf.Spec) hook {
	if _, err := kernel.AnyTypeByName("bpf_rdonly_cast"); err != nil {
		return uncastSendHook
	}
	return sendHook
}

// FollowDocker starts the Request and Answer events, unless they come already. It needs Options.Host.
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

// IgnoreDocker stops those events, and their cost.
func (s *Source) IgnoreDocker() error {
	attached := s.traffic.link
	if s.traffic.link = nil; attached == nil {
		return nil
	}
	return attached.Close()
}

// rootCause drops the loader's words, which blame any refusal on the limit on locked memory.
func rootCause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
