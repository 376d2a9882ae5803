package bpf

import (
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/track/event"
)

// connect returns both ends of a connection to a new socket of that name.
func connect(t *testing.T, name string) (client, server net.Conn) {
	listener, err := net.Listen("unix", filepath.Join(t.TempDir(), name))
	check(t, err)
	defer listener.Close()
	client, err = net.Dial("unix", listener.Addr().String())
	check(t, err)
	server, err = listener.Accept()
	check(t, err)
	t.Cleanup(func() { _, _ = client.Close(), server.Close() })
	return client, server
}

// openWithDocker tracks the test's own process.
func openWithDocker(t *testing.T) *Source {
	testkit.NeedRoot(t)
	s, err := Open(Options{Docker: true})
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	check(t, s.Scan(new(recorder), os.Getpid()))
	return s
}

func collect[T any](t *testing.T, s *Source) (found []T) {
	sink := new(recorder)
	check(t, s.Collect(sink, 0))
	for _, e := range sink.events {
		if e, ok := e.(T); ok {
			found = append(found, e)
		}
	}
	return found
}

func TestConnectionsAreSeenWithoutAFunctionHook(t *testing.T) {
	// The second tracepoint is for older kernels, but newer ones have it too.
	for _, forOldKernels := range []bool{false, true} {
		s := openWithDocker(t)
		s.docker.sendErr = ErrNoTrafficHook
		if forOldKernels {
			s.docker.connectTracepoint = receiveHook
		}
		for every, want := range map[bool][]string{false: {"docker.sock"}, true: {"docker.sock", "podman.sock"}} {
			check(t, s.WatchSockets(every))
			for _, name := range []string{"docker.sock", "podman.sock"} {
				client, server := connect(t, name)
				_, err := server.Write([]byte("x"))
				check(t, err)
				_, err = client.Read(make([]byte, 1))
				check(t, err)
			}
			var got []string
			for _, e := range collect[event.Traffic](t, s) {
				if e.Step == event.Connect && e.Process.PID == os.Getpid() {
					got = append(got, filepath.Base(string(e.Head)))
				}
			}
			if !slices.Equal(got, want) {
				t.Errorf("%s saw %q, want %q", s.docker.connectTracepoint.name, got, want)
			}
		}
	}
}

func TestOnlyEstablishedConnectionsToWatchedPortsAreReported(t *testing.T) {
	if !testkit.InPIDNamespace(t, "--net") {
		return
	}
	s := openWithDocker(t)
	check(t, s.WatchPorts([]uint16{2375, 2376}))
	for _, address := range []string{"127.0.0.2:2375", "127.0.0.2:2377"} {
		listener, err := net.Listen("tcp", address)
		check(t, err)
		defer listener.Close()
		conn, err := net.Dial("tcp", address)
		check(t, err)
		check(t, conn.Close())
	}
	if _, err := net.Dial("tcp", "127.0.0.2:2376"); err == nil {
		t.Fatal("something listens on port 2376")
	}
	got := collect[event.Traffic](t, s)
	// Go's listeners have a second socket for MPTCP, where the kernel has that.
	got = slices.CompactFunc(got, func(a, b event.Traffic) bool { return a.Step == b.Step })
	if len(got) != 2 || got[0].Step != event.Listen || got[0].Server.Port() != 2375 || got[1].Step != event.Dial ||
		got[1].Server != netip.MustParseAddrPort("127.0.0.2:2375") || got[1].Process.PID != os.Getpid() {
		t.Errorf("got %+v", got)
	}
}

func TestOnlyRuntimesAreTrackedOutsideTheTreesAndOnlyOnceDockerIsUsed(t *testing.T) {
	if !testkit.InPIDNamespace(t) {
		return
	}
	s, err := Open(Options{Docker: true})
	check(t, err)
	defer s.Close()
	id := strings.Repeat("a1", 32)
	tracked := func() (names []string) {
		for _, last := range []string{id, id[1:], "0" + id, id[:31] + " " + id[:31]} {
			check(t, testkit.Command(t, "sh", append([]string{"-c", "env true; exit"}, strings.Fields(last)...)...).Run())
		}
		for _, e := range collect[event.Exec](t, s) {
			names = append(names, e.Image.Name)
		}
		return names
	}
	if got := tracked(); len(got) > 0 {
		t.Errorf("before any request, %q were tracked", got)
	}
	check(t, s.objects.DockerUsed.Set(true))
	if diff := cmp.Diff([]string{"sh", "env", "true"}, tracked()); diff != "" {
		t.Errorf("one runtime and its descendant (-want +got):\n%s", diff)
	}
}
