package wait_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/linux/wait"
	"github.com/brood/brood/internal/testkit"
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

func (j *job) accept(s server) *os.File {
	fd, _, err := unix.Accept4(int(s.Fd()), unix.SOCK_CLOEXEC)
	return j.file(fd, err)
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

func TestARequestFromItsQueueToItsServer(t *testing.T) {
	j := newJob(t)
	s, _ := j.listenTCP()
	connection := j.dial(s)
	client := j.start("send=3 read=3", connection)
	want := wait.Wait{On: wait.Connection, Detail: j.addressOf(s.File), Flags: wait.Flags{Unanswered: true, Opening: true}}
	j.want(client, want)
	want.PIDs = []int{j.start("sleep", s.File)}
	j.want(client, want)

	accepted := j.accept(s)
	want.PIDs = []int{j.start("sleep", accepted)}
	want.Opening = false
	want.Unread = uint32(len("secret"))
	if got := j.want(client, want); got[0].Silent == nil {
		t.Error("the silence is unknown")
	}
	if shown := fmt.Sprintf("%+v", j.read(client)); strings.Contains(shown, "secret") {
		t.Errorf("the data is shown: %s", shown)
	}

	_, err := accepted.Read(make([]byte, 64))
	j.must(err)
	j.want(j.start("read=3", accepted), wait.Wait{
		On: wait.Connection, Detail: j.addressOf(connection), PIDs: []int{client}, Flags: wait.Flags{Accepted: true},
	})
}

func TestAConnectionThatIsFull(t *testing.T) {
	j := newJob(t)
	s, _ := j.listenTCP()
	client := j.start("fill=3", j.dial(s))
	holder := j.start("sleep", j.accept(s))
	j.await(client, func(a wait.Activity) bool {
		return len(a.Waits) > 0 && a.Waits[0].Sending && a.Waits[0].Unread > 0 && slices.Equal(a.Waits[0].PIDs, []int{holder})
	})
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

func TestANamedUnixSocket(t *testing.T) {
	j := newJob(t)
	path := filepath.Join(testkit.TempDir(t), "socket")
	s := j.listen(unix.AF_UNIX, &unix.SockaddrUnix{Name: path})
	listener := []int{j.start("sleep", s.File)}
	client := j.start("read=3", j.dial(s))
	queued := wait.Wait{On: wait.Connection, Detail: path, PIDs: listener, Flags: wait.Flags{Opening: true}}
	j.want(client, queued)
	j.want(j.start("connect="+path+" sleep", j.socket(unix.AF_UNIX, unix.SOCK_STREAM)), queued)

	handler := j.start("read=3", j.accept(s))
	j.want(client, wait.Wait{On: wait.Connection, Detail: path, PIDs: []int{handler}})
	j.want(handler, wait.Wait{On: wait.Connection, Detail: path, PIDs: []int{client}, Flags: wait.Flags{Accepted: true}})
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
