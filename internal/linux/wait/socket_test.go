package wait_test

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/linux/wait"
)

func (j *job) socket(family, kind int) *os.File {
	return j.file(unix.Socket(family, kind|unix.SOCK_CLOEXEC, 0))
}

// server is a listener with room for one client in its queue.
type server struct {
	*os.File
	family  int
	address unix.Sockaddr
}

func (j *job) listen(family int, address unix.Sockaddr) server {
	s := server{File: j.socket(family, unix.SOCK_STREAM), family: family}
	j.must(unix.Bind(int(s.Fd()), address))
	j.must(unix.Listen(int(s.Fd()), 0))
	var err error
	s.address, err = unix.Getsockname(int(s.Fd()))
	j.must(err)
	return s
}

var loopback = [4]byte{127, 0, 0, 1}

func (j *job) listenTCP() (s server, port int) {
	s = j.listen(unix.AF_INET, &unix.SockaddrInet4{Addr: loopback})
	return s, s.address.(*unix.SockaddrInet4).Port
}

func (j *job) dial(s server) *os.File {
	client := j.socket(s.family, unix.SOCK_STREAM)
	j.must(retry(func() error { return unix.Connect(int(client.Fd()), s.address) }))
	return client
}

func (j *job) addressOf(socket *os.File) string {
	address, err := unix.Getsockname(int(socket.Fd()))
	j.must(err)
	return fmt.Sprint("127.0.0.1:", address.(*unix.SockaddrInet4).Port)
}

func TestListener(t *testing.T) {
	j := newJob(t)
	s, port := j.listenTCP()
	detail := fmt.Sprint("port ", port)
	j.want(j.start("accept=3", s.File), wait.Wait{On: wait.Listener, Detail: detail})
	pid := j.start("epoll-edge=3", s.File)
	if got := j.want(pid, wait.Wait{On: wait.Listener, Detail: detail, Flags: polled}); got[0].Socket == 0 {
		t.Error("the socket has no inode")
	}
	if ports := j.read(pid).Ports; !slices.Equal(ports, []uint16{uint16(port)}) {
		t.Errorf("the ports are %v", ports)
	}
}

func TestAConnectionThatIsNotEstablished(t *testing.T) {
	j := newJob(t)
	s, _ := j.listenTCP()
	j.dial(s)
	second := j.socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_NONBLOCK)
	_ = unix.Connect(int(second.Fd()), s.address) // The queue is full, so this stays in progress.
	listener := j.start("sleep", s.File)
	j.want(j.start("epoll-out=3", second), wait.Wait{
		On: wait.Connection, Detail: j.addressOf(s.File), PIDs: []int{listener},
		Flags: wait.Flags{Polled: true, Opening: true, Unanswered: true},
	})
}

func TestUDP(t *testing.T) {
	j := newJob(t)
	bound, connected := j.socket(unix.AF_INET, unix.SOCK_DGRAM), j.socket(unix.AF_INET, unix.SOCK_DGRAM)
	j.must(unix.Bind(int(bound.Fd()), &unix.SockaddrInet4{Addr: loopback}))
	address, err := unix.Getsockname(int(bound.Fd()))
	j.must(err)
	j.must(unix.Connect(int(connected.Fd()), address))
	port := address.(*unix.SockaddrInet4).Port
	j.want(j.start("read=3", bound), wait.Wait{On: wait.Listener, Detail: fmt.Sprint("UDP port ", port)})
	j.want(j.start("read=3", connected), wait.Wait{On: wait.Connection, Detail: j.addressOf(bound) + " (UDP)"})
}
