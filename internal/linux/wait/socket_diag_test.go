// The guests' kernels come without their modules, of which sock_diag is one.
//go:build !guest

package wait_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/linux/wait"
	"github.com/brood/brood/internal/testkit"
)

func init() { channels["sockets"] = (*job).socketPair }

func (j *job) accept(s server) *os.File {
	fd, _, err := unix.Accept4(int(s.Fd()), unix.SOCK_CLOEXEC)
	return j.file(fd, err)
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

// inNewNetwork calls work on a thread in a new network namespace. What it starts stays there.
func (j *job) inNewNetwork(work func()) {
	testkit.NeedRoot(j)
	runtime.LockOSThread()
	home := j.open("/proc/thread-self/ns/net", unix.O_RDONLY)
	j.must(unix.Unshare(unix.CLONE_NEWNET))
	work()
	j.must(unix.Setns(int(home.Fd()), unix.CLONE_NEWNET))
	runtime.UnlockOSThread()
}

func TestAnotherNetworkNamespace(t *testing.T) {
	j := newJob(t)
	outerReader, outerWriter := j.socketPair()
	var reader, sandboxed, writer, listener, port int
	j.inNewNetwork(func() {
		innerReader, innerWriter := j.socketPair()
		s := j.listen(unix.AF_INET, &unix.SockaddrInet4{})
		port = s.address.(*unix.SockaddrInet4).Port
		reader = j.start("read=3", innerReader)
		sandboxed = j.start("read=3", outerReader)
		writer = j.start("sleep", innerWriter, outerWriter)
		listener = j.start("accept=3", s.File)
	})
	j.want(reader, wait.Wait{On: wait.PipeRead, PIDs: []int{writer}})
	j.want(sandboxed, wait.Wait{On: wait.PipeRead, PIDs: []int{writer}})
	j.want(listener, wait.Wait{On: wait.Listener, Detail: fmt.Sprint("port ", port)})
}

func TestALoopsOwnPairOfSocketsIsNoWait(t *testing.T) {
	j := newJob(t)
	reader, writer := j.socketPair()
	j.want(j.start("epoll-timed=3", reader, writer), asleep)
}

func (j *job) socketPair() (reader, writer *os.File) {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	return j.file(ends[0], err), j.file(ends[1], err)
}
