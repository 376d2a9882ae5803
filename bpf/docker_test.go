//go:build guest

package bpf

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/brood/brood/internal/docker"
	"github.com/brood/brood/internal/track/event"
)

// openFollowingHost needs function hooks. Some machines refuse those, which is why this file runs only in guests.
func openFollowingHost(t *testing.T) *Source {
	s, err := Open(Options{Host: true})
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	check(t, errors.Join(s.FollowDocker(), s.WatchSockets(false), s.Scan(new(recorder), 0)))
	return s
}

func TestDockersTrafficIsIgnoredUntilAMemberMakesARequest(t *testing.T) {
	s, err := Open(Options{Docker: true})
	check(t, err)
	defer s.Close()
	check(t, s.FollowDocker())
	exchange := func() []event.Traffic {
		client, server := connect(t, "docker.sock")
		_, requestErr := client.Write([]byte("GET /"))
		_, answerErr := server.Write([]byte("HTTP/1.1 200"))
		check(t, errors.Join(requestErr, answerErr))
		return collect[event.Traffic](t, s)
	}
	if got := exchange(); len(got) > 0 {
		t.Errorf("an outsider's traffic gave %+v", got)
	}
	check(t, s.Scan(new(recorder), os.Getpid()))
	if got := exchange(); len(got) != 2 || got[1].Name != filepath.Base(os.Args[0]) {
		t.Errorf("a member's traffic gave %+v", got)
	}
}

func TestOnlyTheStartOfDockersTrafficIsReported(t *testing.T) {
	s := openFollowingHost(t)
	// send writes several pieces with one writev.
	send := func(conn net.Conn, pieces ...string) {
		var err error
		if len(pieces) == 1 {
			_, err = conn.Write([]byte(pieces[0]))
		} else {
			_, err = (&net.Buffers{[]byte(pieces[0]), []byte(pieces[1])}).WriteTo(conn)
		}
		check(t, err)
	}
	other, _ := connect(t, "docker.socket")
	send(other, "POST /other")
	client, server := connect(t, "docker.sock")
	send(client, "POST /create", "a body")
	send(client, "more of the body")
	send(server, "HTTP/1.1 100 Continue")
	send(server, "HTTP/1.1 201 Created, with an ID")
	send(client, "GET /"+strings.Repeat("x", 600))
	send(server, "HTTP/1.0 200 OK, with secrets")
	send(server, "more secrets")
	check(t, s.IgnoreDocker())
	send(client, "POST /unseen")
	check(t, s.FollowDocker())
	send(client, "POST /attach")
	send(server, "HTTP/1.1 101 UPGRADED")
	send(client, "POST /typed")
	send(server, "HTTP/1.1 204 echoed")

	sink := new(recorder)
	check(t, s.Collect(sink, 0))
	var got []string
	connections := map[uint64]bool{}
	for _, e := range sink.events {
		if e, ok := e.(event.Traffic); ok {
			got = append(got, fmt.Sprintf("%d %s", e.Step, e.Head))
			connections[e.Connection] = true
			if e.Process.PID != os.Getpid() || e.Peer != os.Getpid() {
				t.Errorf("process %d with the peer %d, want %d for both", e.Process.PID, e.Peer, os.Getpid())
			}
		}
	}
	want := []string{
		"0 " + server.LocalAddr().String(),
		"1 POST /create", "2 HTTP/1.1 201 Created, with an ID",
		"1 GET /" + strings.Repeat("x", 507), "2 HTTP/1.0 200",
		"1 POST /attach", "2 HTTP/1.1 101",
	}
	if diff := cmp.Diff(want, got); diff != "" || len(connections) != 2 {
		t.Errorf("on the connections %v (-want +got):\n%s", connections, diff)
	}
}

func TestBroodsOwnCallsToDockerAreRecognised(t *testing.T) {
	s := openFollowingHost(t)
	socket := filepath.Join(t.TempDir(), "docker.sock")
	listener, err := net.Listen("unix", socket)
	check(t, err)
	defer listener.Close()
	go func() { _ = http.Serve(listener, http.NotFoundHandler()) }()

	if _, err := (docker.Client{Socket: socket}).Inspect(t.Context(), "none"); !errors.Is(err, docker.ErrNoSuchContainer) {
		t.Fatal(err)
	}
	other, err := net.DialUnix("unix", &net.UnixAddr{Name: "@brood"}, &net.UnixAddr{Name: socket})
	check(t, err)
	defer other.Close()
	_, err = other.Write([]byte("GET /"))
	check(t, err)

	sink := new(recorder)
	check(t, s.Collect(sink, 0))
	var got []bool
	for _, e := range sink.events {
		if e, ok := e.(event.Traffic); ok && e.Step != event.Answer {
			got = append(got, e.FromBrood)
		}
	}
	if diff := cmp.Diff([]bool{true, true, false, false}, got); diff != "" {
		t.Errorf("two connections and their requests (-want +got):\n%s", diff)
	}
}
