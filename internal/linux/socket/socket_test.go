package socket

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/procfs"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fixture(name string) string { return string(must(os.ReadFile("testdata/" + name))) }

func TestParseTCP(t *testing.T) {
	var got []string
	for _, s := range slices.Concat(must(parseTCP(fixture("tcp"))), must(parseTCP(fixture("tcp6")))) {
		got = append(got, fmt.Sprint(s.Local, s.Remote, s.State, s.Inode != 0))
	}
	for _, want := range []string{
		"127.0.0.1:9222 0.0.0.0:0 10 true",
		"127.0.0.1:9222 127.0.0.1:40001 1 true",
		"[::1]:9223 [::1]:40002 1 true",
		"127.0.0.1:9224 127.0.0.1:40003 1 true", // mapped into IPv6
		"127.0.0.1:40004 127.0.0.1:9515 6 false",
	} {
		if !slices.Contains(got, want) {
			t.Errorf("want %q in %q", want, got)
		}
	}
}

func TestMalformedTCP(t *testing.T) {
	table := fixture("tcp")
	for _, bad := range []string{"", "nonsense\n", table + "\n", table + "0: 0100007F:2406\n",
		strings.Replace(table, ":2406", ":12406", 1), strings.Replace(table, "0100007F:", "00007F:", 1)} {
		if _, err := parseTCP(bad); err == nil {
			t.Errorf("accepted %q", bad)
		}
	}
}

func TestPeer(t *testing.T) {
	testkit.NoLeakedDescriptors(t)
	self := process.Dir{Process: must(procfs.Default().Open(procfs.Member{PID: must(procfs.Default().Self())}))}
	defer self.Close()
	var pipe [2]int
	if err := unix.Pipe2(pipe[:], unix.O_CLOEXEC); err != nil {
		t.Fatal(err)
	}
	for _, fds := range [][2]int{pipe, must(unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0))} {
		theirs := must(self.Descriptors())[fds[1]]
		peer, err := PeerOf(self, fds[0])
		if err != nil || !peer.Open || peer.Target != theirs && peer.Creator != self.PID() {
			t.Errorf("%s: got %+v, %v", theirs, peer, err)
		}
		unix.Close(fds[1])
		if peer, err := PeerOf(self, fds[0]); err != nil || peer.Open {
			t.Errorf("%s, closed: got %+v, %v", theirs, peer, err)
		}
		unix.Close(fds[0])
	}
	for _, fd := range []int{int(self.Fd()), 1 << 20} {
		if _, err := PeerOf(self, fd); !errors.Is(err, ErrNoChannel) {
			t.Errorf("descriptor %d: %v", fd, err)
		}
	}
}

func FuzzParseTCP(f *testing.F) {
	f.Add(fixture("tcp"))
	f.Add(fixture("tcp6"))
	f.Fuzz(func(t *testing.T, content string) {
		sockets, _ := parseTCP(content)
		for _, s := range sockets {
			if !s.Local.IsValid() || !s.Remote.IsValid() || s.Local.Addr().Is4In6() {
				t.Errorf("accepted %+v", s)
			}
		}
	})
}

func FuzzParseDiagReply(f *testing.F) {
	words := []uint32{
		48, unix.SOCK_DIAG_BY_FAMILY, 0, 0, // the netlink header
		0, 7, 0, 0, // the socket, whose inode is 7
		attributePeer<<16 | 8, 8, attributeShutdown<<16 | 5, 0,
	}
	reply := must(binary.Append(nil, binary.NativeEndian, words))
	if peer, err := parseDiagReply(reply, 7); err != nil || peer.Target != "socket:[8]" {
		f.Fatalf("got %+v, %v", peer, err)
	}
	f.Add(reply)
	f.Fuzz(func(t *testing.T, reply []byte) {
		if peer, err := parseDiagReply(reply, 7); peer.Target != "" && (err != nil || !peer.Open) {
			t.Errorf("got %+v, %v", peer, err)
		}
	})
}
